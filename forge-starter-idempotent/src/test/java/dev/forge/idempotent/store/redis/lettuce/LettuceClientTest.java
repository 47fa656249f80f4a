package dev.forge.idempotent.store.redis.lettuce;

import static org.assertj.core.api.Assertions.assertThat;

import io.lettuce.core.SocketOptions;
import io.lettuce.core.SocketOptions.KeepAliveOptions;
import io.lettuce.core.SocketOptions.TcpUserTimeoutOptions;
import io.lettuce.core.cluster.ClusterClientOptions;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class LettuceClientTest {

    @Test
    void applicationsOptionsHold() {
        Duration seconds = Duration.ofSeconds(7);
        ClusterClientOptions theirs = ClusterClientOptions.builder()
                .maxRedirects(9)
                .socketOptions(SocketOptions.builder()
                        .keepAlive(KeepAliveOptions.builder()
                                .enable()
                                .idle(seconds)
                                .build())
                        .tcpUserTimeout(TcpUserTimeoutOptions.builder()
                                .enable()
                                .tcpUserTimeout(seconds)
                                .build())
                        .build())
                .build();

        LettuceClient ours = new LettuceClient(null, theirs, Duration.ofSeconds(2));
        SocketOptions socket = ours.redis.getOptions().getSocketOptions();
        ours.close();

        assertThat(ours.maxRedirects).isEqualTo(9);
        assertThat(socket.isKeepAlive()).isTrue();
        assertThat(socket.getKeepAlive().getIdle()).isEqualTo(seconds);
        assertThat(socket.isEnableTcpUserTimeout()).isTrue();
        assertThat(socket.getTcpUserTimeout().getTcpUserTimeout()).isEqualTo(seconds);
    }
}
