package dev.forge.idempotent.it.observe;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Feature;
import dev.forge.idempotent.it.support.Http;
import dev.forge.idempotent.test.server.Machine;
import org.junit.jupiter.api.Test;

class HealthIT {

    @Test
    void withTheSwitchOffItIsUpAndTheEndpointIsNotExposed() {
        try (App app = withoutRedis().property("idempotent.enabled", false).start()) {
            assertThat(health(app).json("$.status")).isEqualTo("UP");
            assertThat(health(app).json("$.components.idempotent.details.degraded"))
                    .isEqualTo(false);
            assertThat(health(app).json("$.components.idempotent.details.encrypted"))
                    .isEqualTo(false);
            assertThat(app.http().get("/actuator/idempotent").send().status()).isEqualTo(404);
        }
    }

    @Test
    void failingClosedItIsDownAndAnExposedEndpointOnlyReads() {
        try (App app = withoutRedis(Feature.WEBFLUX)
                .property("idempotent.on-unavailable", "fail")
                .property("idempotent.encryption.keys", "A".repeat(43) + "=")
                .property("management.endpoints.web.exposure.include", "health,idempotent")
                .start()) {
            await().untilAsserted(() -> assertThat(health(app).json("$.components.idempotent.status"))
                    .isEqualTo("DOWN"));
            assertThat(health(app).json("$.components.idempotent.details.encrypted"))
                    .isEqualTo(true);
            assertThat(health(app).text()).doesNotContain("\"redis\"");

            Http http = app.http();
            assertThat(http.post("/actuator/idempotent")
                            .json("{\"enabled\":false}")
                            .send()
                            .status())
                    .isEqualTo(405);
            assertThat(http.request("DELETE", "/actuator/idempotent/" + "A".repeat(22))
                            .send()
                            .status())
                    .isEqualTo(405);
            assertThat(http.get("/actuator/idempotent").send().json("$.enabled"))
                    .isEqualTo(true);
        }
    }

    @Test
    void anApplicationWithSpringDataRedisKeepsBootsCheck() {
        try (App app = withoutRedis()
                .property("spring.autoconfigure.exclude", "")
                .property("logging.level.org.springframework.boot", "error")
                .start()) {
            assertThat(health(app).json("$.components.redis.status")).isEqualTo("DOWN");
        }
    }

    private static App.Builder withoutRedis() {
        return withoutRedis(Feature.MVC);
    }

    private static App.Builder withoutRedis(Feature web) {
        return App.of()
                .withoutConnectionFactory()
                .with(web, Feature.ACTUATOR)
                .property("spring.data.redis.host", Machine.LOOPBACK)
                .property("spring.data.redis.port", Machine.freePort())
                .property("management.endpoint.health.show-details", "always");
    }

    private static Http.Response health(App app) {
        return app.http().get("/actuator/health").send();
    }
}
