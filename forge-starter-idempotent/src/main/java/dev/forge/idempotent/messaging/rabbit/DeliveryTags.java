package dev.forge.idempotent.messaging.rabbit;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.ShutdownSignalException;
import dev.forge.idempotent.messaging.ContainerHook;
import dev.forge.idempotent.messaging.InheritedId;
import dev.forge.idempotent.messaging.PendingAck;
import dev.forge.idempotent.messaging.PendingCalls;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.concurrent.ConcurrentSkipListMap;
import org.aopalliance.intercept.MethodInvocation;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.amqp.core.MessageProperties;

/** The delivery tags that are open on one channel. To settle one twice would close the channel. */
final class DeliveryTags {

    private static final Log log = LogFactory.getLog(DeliveryTags.class);

    final PendingCalls pendingCalls = new PendingCalls();
    final Channel channel;

    /** The channel for the listener, which settles keys along with tags. */
    final Channel watched;

    private final NavigableMap<Long, PendingAck> open = new ConcurrentSkipListMap<>();
    private long lastTag;
    private long lastAcknowledged;
    private long lastRejected;
    private int part;
    private @Nullable Object sendHeader;

    DeliveryTags(Channel channel) {
        this.channel = channel;
        watched = (Channel) ContainerHook.advise(channel, this::watch);
    }

    /**
     * A message, or a part of a producer's batch. The parts share a tag, an id and their properties.
     *
     * @param number counts the parts from 0
     * @param sendHeader the value of {@link InheritedId#HEADER} as it arrived, before any part was marked
     */
    record Part(int number, @Nullable Object sendHeader) {}

    Part nextPart(MessageProperties message) {
        if (message.getDeliveryTag() == lastTag) {
            part++;
        } else {
            part = 0;
            lastTag = message.getDeliveryTag();
            sendHeader = message.getHeaders().get(InheritedId.HEADER);
        }
        return new Part(part, sendHeader);
    }

    PendingAck open(long tag) {
        return open.computeIfAbsent(tag, first -> new PendingAck());
    }

    boolean isOpen(long tag) {
        return open.containsKey(tag);
    }

    void acknowledge(long tag) {
        ifOpen(tag, () -> watched.basicAck(tag, false));
    }

    void reject(long tag, boolean requeue) {
        ifOpen(tag, () -> watched.basicNack(tag, false, requeue));
    }

    /** Acknowledges a refused message that is kept elsewhere, and leaves any other to the dead-letter exchange. */
    void settle(long tag, boolean kept) {
        if (kept) {
            acknowledge(tag);
        } else {
            reject(tag, false);
        }
    }

    /** Whether the broker has no copy left of the newest message that is settled. */
    synchronized boolean isGone(long tag, boolean rejectionDrops) {
        return tag == lastAcknowledged || (tag == lastRejected && rejectionDrops);
    }

    /** After a failure the container may settle this tag on its own channel, where we cannot see it. */
    void forget(long tag) {
        PendingAck ack = open.remove(tag);
        if (ack != null) {
            ack.cancelAfterLease();
        }
    }

    void forgetAll() {
        open.clear();
    }

    /** The channel has closed, and the broker has taken its messages back. */
    void channelClosed() {
        pendingCalls.clear();
        open.values().forEach(PendingAck::cancelAfterLease);
    }

    private synchronized void ifOpen(long tag, Command command) {
        try {
            if (isOpen(tag)) {
                command.send();
            }
        } catch (IOException | ShutdownSignalException closed) {
            log.debug("The channel has closed, so the broker delivers the message again", closed);
        }
    }

    private @Nullable Object watch(MethodInvocation call) throws Throwable {
        return switch (call.getMethod().getName()) {
            case "basicAck" -> settling(call, true, true);
            case "basicNack" -> settling(call, false, true);
            case "basicReject" -> settling(call, false, false);
            default -> call.proceed();
        };
    }

    /**
     * Settles the keys before the tags. The work is done even if the channel has closed, and a key must be free before
     * its message is delivered again.
     */
    private synchronized @Nullable Object settling(MethodInvocation call, boolean done, boolean mayBeSeveral)
            throws Throwable {
        long tag = (Long) Objects.requireNonNull(call.getArguments()[0]);
        boolean several = mayBeSeveral && Boolean.TRUE.equals(call.getArguments()[1]);
        Map<Long, PendingAck> covered =
                several ? open.headMap(tag == 0 ? Long.MAX_VALUE : tag, true) : open.subMap(tag, true, tag, true);
        @Nullable Object[] arguments = call.getArguments();
        if (done) {
            lastAcknowledged = Math.max(lastAcknowledged, tag);
        } else if (Boolean.FALSE.equals(arguments[arguments.length - 1])) {
            lastRejected = Math.max(lastRejected, tag);
        }
        List<PendingAck> acks = List.copyOf(covered.values());
        covered.clear();
        acks.forEach(done ? PendingAck::confirm : PendingAck::cancel);
        return call.proceed();
    }

    private interface Command {
        void send() throws IOException;
    }
}
