package dev.forge.idempotent.it.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.IdempotentOptions;
import dev.forge.idempotent.IdempotentTemplate;
import dev.forge.idempotent.KeySource;
import dev.forge.idempotent.Mode;
import dev.forge.idempotent.engine.Engine;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Database;
import dev.forge.idempotent.it.support.Http;
import dev.forge.idempotent.it.support.Http.Response;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.http.ResponseEntity;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.test.web.servlet.MockMvc;
import org.springframework.test.web.servlet.request.MockMvcRequestBuilders;
import org.springframework.test.web.servlet.setup.MockMvcBuilders;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.context.WebApplicationContext;

/** Handlers that find a value in the record, and no rendered response. */
class StoredValuesIT extends WebTest {

    @OnBothStacks
    void handlerRendersWhatTheTemplateStoredUnderItsName(Stack stack) {
        stack.app()
                .bean(IdempotentTemplate.class)
                .execute(IdempotentOptions.named("refund").withMode(Mode.REPLAY), key, null, Integer.class, () -> 7);
        Response response = stack.http().post("/refunds/" + key).send();

        assertThat(response.toString()).isEqualTo("200 7");
        assertThat(response.header(REPLAYED)).isEqualTo("true");
    }

    @Test
    void mockMvcWithoutFiltersReplaysValuesAndNeverAnEmptyPage() throws Exception {
        MockMvc mvc = MockMvcBuilders.webAppContextSetup(
                        (WebApplicationContext) Stack.TOMCAT.app().context())
                .build();
        List<String> answers = new ArrayList<>();
        for (String path : List.of("/primitive", "/primitive", "/view", "/view")) {
            var response = mvc.perform(MockMvcRequestBuilders.post(path).header(KEY, key))
                    .andReturn()
                    .getResponse();
            answers.add(response.getContentAsString());
        }

        assertThat(answers).startsWith("1", "1");
        assertThat(answers.get(3)).contains("result_unavailable");
    }

    @Test
    void ledgerAnswersAWebFluxHandlerWhenRedisHasForgotten() {
        try (App app = Stack.NETTY
                .of(Transfers.class)
                .database(Database.H2)
                .property("spring.application.name", key)
                .start()) {
            Http.Request transfer = keyed(app.http(), "/transfers/201");
            assertThat(keyed(app.http(), "/transfers/402").send().toString()).isEqualTo("402 1");
            Response first = transfer.send();
            StringRedisTemplate redis = app.bean(StringRedisTemplate.class);
            assertThat(redis.delete(redis.keys("idempotent:" + key + ":*"))).isPositive();
            app.bean(Engine.class).clear();

            assertThat(first.toString()).isEqualTo("201 2");
            assertReplays(first, transfer.send());
            assertReplays(first, transfer.send());
        }
    }

    @Test
    void onePropertyEncryptsResponsesInRedisAndValuesInTheLedger() {
        try (App app = Stack.TOMCAT
                .of(Cards.class)
                .database(Database.H2)
                .property("spring.application.name", key)
                .property("idempotent.encryption.keys", "A".repeat(43) + "=")
                .start()) {
            Response first = keyed(app.http(), "/cards").send();
            assertThat(first.toString()).isEqualTo("200 card-4111 1");
            assertReplays(first, keyed(app.http(), "/cards").send());

            StringRedisTemplate redis = app.bean(StringRedisTemplate.class);
            Set<String> keys = redis.keys("idempotent:" + key + ":*");
            assertThat(redis.opsForValue().multiGet(keys))
                    .anyMatch(record -> record.contains("sealed"))
                    .noneMatch(record -> record.contains("card-4111"));
            assertThat(new JdbcTemplate(app.bean(DataSource.class))
                            .queryForList("select outcome from idempotent_ledger", byte[].class))
                    .map(row -> new String(row, StandardCharsets.ISO_8859_1))
                    .anyMatch(row -> row.contains("sealed"))
                    .noneMatch(row -> row.contains("card-4111"));
            redis.delete(keys);
            app.bean(Engine.class).clear();
            assertReplays(first, keyed(app.http(), "/cards").send());
        }
    }

    @RestController
    static class Cards {

        private final Desk desk;

        Cards(Desk desk) {
            this.desk = desk;
        }

        @Transactional
        @Idempotent(source = KeySource.HEADER, ledger = true)
        @PostMapping("/cards")
        public String issue() {
            return "card-4111 " + desk.run();
        }
    }

    @RestController
    static class Transfers {

        private final Desk desk;

        Transfers(Desk desk) {
            this.desk = desk;
        }

        @Transactional
        @Idempotent(source = KeySource.HEADER, ledger = true)
        @PostMapping("/transfers/{status}")
        public ResponseEntity<Integer> transfer(@PathVariable int status) {
            return ResponseEntity.status(status)
                    .header("Set-Cookie", "session=secret")
                    .body(desk.run());
        }
    }
}
