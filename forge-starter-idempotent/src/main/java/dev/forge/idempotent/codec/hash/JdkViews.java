package dev.forge.idempotent.codec.hash;

import dev.forge.idempotent.codec.value.Scalar;
import dev.forge.idempotent.codec.value.Types;
import dev.forge.idempotent.spi.ValueView;
import java.io.File;
import java.lang.reflect.Type;
import java.net.InetAddress;
import java.net.URL;
import java.nio.file.Path;
import java.time.chrono.ChronoLocalDate;
import java.util.Arrays;
import java.util.Calendar;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TimeZone;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** How the JDK's value types that are neither scalars nor collections are hashed. */
final class JdkViews implements ValueView {

    private static final List<ValueView> VIEWS = List.of(
            view(Optional.class, v -> ((Optional<?>) v).orElse(null)),
            view(AtomicReference.class, v -> v.get()),
            view(
                    AtomicReferenceArray.class,
                    v -> IntStream.range(0, v.length()).<Object>mapToObj(v::get).toList()),
            view(AtomicIntegerArray.class, Object::toString),
            view(AtomicLongArray.class, Object::toString),
            view(Map.Entry.class, v -> Arrays.asList(v.getKey(), v.getValue())),
            view(CharSequence.class, Object::toString),
            view(Number.class, Object::toString),
            view(ChronoLocalDate.class, Object::toString),
            view(Calendar.class, v -> List.of(v.toInstant(), v.getTimeZone(), v.getCalendarType())),
            view(TimeZone.class, v -> List.of(v.getID(), v.getRawOffset())),
            view(Pattern.class, v -> List.of(v.pattern(), v.flags())),
            view(InetAddress.class, InetAddress::getHostAddress),
            view(URL.class, URL::toExternalForm),
            view(File.class, File::getPath),
            view(Path.class, Object::toString),
            view(Type.class, Type::getTypeName));

    @Override
    public @Nullable Function<Object, @Nullable Object> of(Class<?> type) {
        return Types.isJdk(type) && Scalar.of(type) == null ? Hasher.firstView(VIEWS, type) : null;
    }

    private static <T> ValueView view(Class<T> family, Function<T, @Nullable Object> content) {
        String label = family.getSimpleName();
        return type ->
                family.isAssignableFrom(type) ? value -> new StandIn(label, content.apply(family.cast(value))) : null;
    }
}
