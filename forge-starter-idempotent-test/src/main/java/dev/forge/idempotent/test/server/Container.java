package dev.forge.idempotent.test.server;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.testcontainers.containers.GenericContainer;

/** A server in Docker, published on a chosen loopback port. Testcontainers removes it when this JVM has gone. */
public final class Container implements Server {

    private final GenericContainer<?> container;

    /** Starts the image and waits until it listens on {@code innerPort}. */
    public Container(String image, int port, int innerPort, Map<String, String> environment, List<String> arguments) {
        if (!Machine.runsDocker()) {
            throw Machine.missing("A local server, or Docker to run " + image + ",");
        }
        container = new GenericContainer<>(image);
        container.addExposedPort(innerPort);
        container.setPortBindings(List.of(Machine.LOOPBACK + ":" + port + ":" + innerPort));
        environment.forEach(container::addEnv);
        container.setCommand(arguments.toArray(String[]::new));
        container.withStartupTimeout(Duration.ofMinutes(2)).start();
    }

    @Override
    public void pause() {
        container
                .getDockerClient()
                .pauseContainerCmd(container.getContainerId())
                .exec();
    }

    @Override
    public void resume() {
        container
                .getDockerClient()
                .unpauseContainerCmd(container.getContainerId())
                .exec();
    }

    @Override
    public void close() {
        container.stop();
    }
}
