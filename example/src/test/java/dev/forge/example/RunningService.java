package dev.forge.example;

import dev.forge.fixture.FormFixture;
import dev.forge.fixture.ScriptFixture;
import dev.forge.fixture.StoppableTime;
import dev.forge.idempotent.test.AutoConfigureIdempotent;
import org.junit.jupiter.api.BeforeEach;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.test.context.bean.override.mockito.MockitoSpyBean;

/** The whole service on a real port, with no orders and no keys at the start of each test. */
@SpringBootTest(
        webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT,
        properties = {"logging.level.root=warn", "spring.main.banner-mode=off"})
@AutoConfigureIdempotent
@Import({FormFixture.class, ScriptFixture.class, StoppableTime.class})
abstract class RunningService {
    @MockitoSpyBean
    Orders orders;

    @Autowired
    JdbcClient jdbc;

    @LocalServerPort
    private int port;

    @BeforeEach
    void deleteOrders() {
        jdbc.sql("DELETE FROM orders").update();
    }

    String url(String path) {
        return "http://127.0.0.1:" + port + path;
    }
}
