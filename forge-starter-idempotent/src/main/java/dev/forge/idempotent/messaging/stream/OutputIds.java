package dev.forge.idempotent.messaging.stream;

import dev.forge.idempotent.messaging.BindingAttempts;
import dev.forge.idempotent.messaging.InheritedId;
import org.springframework.cloud.stream.messaging.DirectWithAttributesChannel;
import org.springframework.integration.support.AbstractIntegrationMessageBuilder;
import org.springframework.integration.support.MessageBuilder;
import org.springframework.messaging.Message;
import org.springframework.messaging.MessageChannel;
import org.springframework.messaging.support.ChannelInterceptor;

/** Stream copies the id of a function's input to each of its outputs. This {@link InheritedId tells them apart}. */
final class OutputIds implements ChannelInterceptor {

    @Override
    public Message<?> preSend(Message<?> message, MessageChannel channel) {
        Object header = message.getHeaders().get(InheritedId.HEADER);
        boolean output =
                channel instanceof DirectWithAttributesChannel bound && !"input".equals(bound.getAttribute("type"));
        if (!output || !InheritedId.isMark(header)) {
            return message;
        }
        // The builder's own setHeader has another signature in older versions of Spring Integration.
        AbstractIntegrationMessageBuilder<?> builder = MessageBuilder.fromMessage(message);
        return builder.setHeader(InheritedId.HEADER, BindingAttempts.nameNextSend() + header)
                .build();
    }
}
