package dev.forge.idempotent.test;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;
import java.net.SocketTimeoutException;
import org.junit.jupiter.api.Test;

class RedisServerTest {

    private static final int PATIENT = 30_000;

    @Test
    void restartsEmptyOnItsPortWithMoreArguments() throws IOException {
        try (RedisServer redis = RedisServer.start()) {
            assertThat(send(redis, "INCR n", PATIENT)).isEqualTo(":1");
            redis.stop();
            assertThatIOException().isThrownBy(() -> send(redis, "PING", PATIENT));
            redis.restart("--requirepass", "secret");
            assertThat(send(redis, "INCR n", PATIENT)).startsWith("-NOAUTH");
            redis.restart();
            assertThat(send(redis, "INCR n", PATIENT)).isEqualTo(":1");
        }
    }

    @Test
    void answersNothingWhilePaused() throws IOException {
        try (RedisServer redis = RedisServer.start()) {
            redis.pause();
            assertThatIOException()
                    .isThrownBy(() -> send(redis, "PING", 100))
                    .isInstanceOf(SocketTimeoutException.class);
            redis.resume();
            assertThat(send(redis, "PING", PATIENT)).isEqualTo("+PONG");
        }
    }

    private static String send(RedisServer redis, String command, int timeoutMillis) throws IOException {
        try (Socket socket = new Socket(redis.host(), redis.port())) {
            socket.setSoTimeout(timeoutMillis);
            socket.getOutputStream().write((command + "\r\n").getBytes(UTF_8));
            return new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8)).readLine();
        }
    }
}
