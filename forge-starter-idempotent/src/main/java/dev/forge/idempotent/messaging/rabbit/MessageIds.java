package dev.forge.idempotent.messaging.rabbit;

import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.Envelope;
import dev.forge.idempotent.messaging.GuardUsage;
import dev.forge.idempotent.messaging.InheritedId;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.amqp.core.MessageProperties;
import org.springframework.amqp.rabbit.core.RabbitTemplate;
import org.springframework.amqp.rabbit.support.MessagePropertiesConverter;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.PriorityOrdered;
import org.springframework.util.StringUtils;

/**
 * Has each {@code RabbitTemplate} bean give an id to a message that has none, and name the send of one whose id is
 * {@link InheritedId inherited}.
 *
 * <p>The id is added as the message goes onto the wire. That is after all post-processors, so an id of the application's
 * wins, and the application's {@code Message} stays as it was, so to send it twice makes two messages.
 */
final class MessageIds implements BeanPostProcessor, PriorityOrdered {

    private static final Log log = LogFactory.getLog(MessageIds.class);

    /** The second and third group of each id that is given here, which is a UUID of version 8. */
    private static final String MARK = "-1de0-8f0e-";

    private static final int MARK_AT = 8;

    private final ObjectProvider<GuardUsage> usage;
    private final boolean required;

    /** Unless {@code required}, a version of Spring AMQP that does not fit leaves the templates as they are. */
    MessageIds(ObjectProvider<GuardUsage> usage, boolean required) {
        this.usage = usage;
        this.required = required;
    }

    /** Before anything puts a proxy around the template. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof RabbitTemplate template && !AopUtils.isAopProxy(bean)) {
            usage.getObject().whenItExists(() -> install(template));
        }
        return bean;
    }

    private void install(RabbitTemplate template) {
        try {
            MessagePropertiesConverter own = new SpringAmqp().converterOf(template);
            if (own != null) {
                template.setMessagePropertiesConverter(new Converter(own));
            }
        } catch (IllegalStateException misfit) {
            if (required) {
                throw misfit;
            }
            log.warn(misfit.getMessage());
        }
    }

    /**
     * An id of ours is replaced at each send, also of a message that came from {@code receive} and so has no mark. But
     * a failed message that a recoverer republishes is still the same message, and keeps its id.
     */
    private static boolean needsId(@Nullable String id, MessageProperties source) {
        return id == null
                || !StringUtils.hasText(id)
                || (id.startsWith(MARK, MARK_AT) && !RetryWatch.isRepublished(source));
    }

    private static String newId() {
        return new StringBuilder(UUID.randomUUID().toString())
                .replace(MARK_AT, MARK_AT + MARK.length(), MARK)
                .toString();
    }

    private record Converter(MessagePropertiesConverter own) implements MessagePropertiesConverter {

        @Override
        public MessageProperties toMessageProperties(
                BasicProperties source, @Nullable Envelope envelope, String charset) {
            return own.toMessageProperties(source, envelope, charset);
        }

        @Override
        public BasicProperties fromMessageProperties(MessageProperties source, String charset) {
            BasicProperties sent = own.fromMessageProperties(source, charset);
            if (needsId(sent.getMessageId(), source)) {
                return sent.builder().messageId(newId()).build();
            }
            Object header = sent.getHeaders() == null ? null : sent.getHeaders().get(InheritedId.HEADER);
            if (!InheritedId.isMark(header)) {
                return sent;
            }
            Map<String, Object> headers = new HashMap<>(sent.getHeaders());
            headers.put(InheritedId.HEADER, UUID.randomUUID().toString() + header);
            return sent.builder().headers(headers).build();
        }
    }
}
