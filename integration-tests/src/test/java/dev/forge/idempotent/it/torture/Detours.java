package dev.forge.idempotent.it.torture;

import io.lettuce.core.internal.HostAndPort;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.MappingSocketAddressResolver;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;

/** Sends an instance's connections through its own proxies, whichever server is the primary. */
class Detours {

    /** Followed by a server's port, it holds the port of that server's proxy. */
    static final String PROPERTY = "torture.detour.";

    @Bean(destroyMethod = "shutdown")
    ClientResources clientResources(Environment environment) {
        return ClientResources.builder()
                .socketAddressResolver(MappingSocketAddressResolver.create((HostAndPort address) -> HostAndPort.of(
                        address.getHostText(),
                        environment.getProperty(PROPERTY + address.getPort(), int.class, address.getPort()))))
                .build();
    }
}
