package dev.forge.idempotent.codec;

import static dev.forge.idempotent.codec.Samples.assertAllDiffer;
import static dev.forge.idempotent.codec.Samples.assertAllSame;
import static dev.forge.idempotent.codec.Samples.replay;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.gson.JsonParser;
import com.google.protobuf.ByteString;
import com.google.protobuf.BytesValue;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.StringValue;
import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import java.io.IOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import kotlin.LazyKt;
import kotlin.Pair;
import kotlin.Unit;
import org.junit.jupiter.api.Test;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.http.HttpEntity;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.http.RequestEntity;
import org.springframework.http.ResponseEntity;

class LibraryTypesTest {

    private static Object jackson(String json) throws IOException {
        return new ObjectMapper().readTree(json);
    }

    @Test
    void jsonTreesCountByContentWhoeverParsedThem() throws IOException {
        String json = "{\"a\":[1.0,true,null,\"x\"],\"b\":{}}";
        assertAllSame(jackson(json), jackson("{\"b\":{},\"a\":[1,true,null,\"x\"]}"), JsonParser.parseString(json));
        List<Object> trees = new ArrayList<>();
        for (String other : "{} [] null 1 \"1\" true [1,2] [2,1] {\"a\":null} {\"a\":1}".split(" ", -1)) {
            trees.add(jackson(other));
            assertAllSame(jackson(other), JsonParser.parseString(other));
        }
        assertAllDiffer(trees.toArray());
        assertAllDiffer(new Samples.R<>(1, null), new Samples.R<>(1, jackson("null")));
    }

    private static Struct struct(String... keys) {
        Struct.Builder struct = Struct.newBuilder();
        for (String key : keys) {
            struct.putFields(key, Value.newBuilder().setStringValue(key).build());
        }
        return struct.build();
    }

    @Test
    void protobufMessagesCountByContentAndReplay() {
        Struct used = struct("a", "b");
        assertThat(replay(used, Struct.class)).isEqualTo(used).hasSameHashCodeAs(used);
        assertAllSame(used, struct("b", "a"), used.toBuilder());
        StringValue text = StringValue.of("a");
        BytesValue bytes = BytesValue.of(ByteString.copyFromUtf8("a"));
        assertAllDiffer(
                used,
                struct("a"),
                text,
                bytes,
                bytes.getValue(),
                DynamicMessage.newBuilder(text).build(),
                DynamicMessage.newBuilder(bytes).build());
    }

    @Test
    void kotlinDataClassesAndObjectsWork() {
        assertAllSame(new Pair<>("a", LazyKt.lazy(() -> 1)), new Pair<>("a", LazyKt.lazyOf(1)));
        assertAllDiffer(new Pair<>("a", 1), new Pair<>("a", 2));
        Pair<Samples.Order, Unit> pair = new Pair<>(Samples.order("a"), Unit.INSTANCE);
        assertThat(replay(pair, new ParameterizedTypeReference<>() {})).isEqualTo(pair);
    }

    private static HttpEntity<String> entity(String body, String... headerNames) {
        HttpHeaders headers = new HttpHeaders();
        for (String name : headerNames) {
            headers.add(name, "v");
        }
        return new HttpEntity<>(body, headers);
    }

    @Test
    void httpEntitiesCountByHeadersAndBody() {
        assertAllSame(entity("x", "A", "b"), entity("x", "B", "a"));
        assertAllDiffer(
                entity("x", "a"),
                entity("y", "a"),
                entity("x", "b"),
                entity("x", "a", "a"),
                RequestEntity.post(URI.create("/a")).body("x"),
                RequestEntity.post(URI.create("/b")).body("x"),
                RequestEntity.put(URI.create("/a")).body("x"));
        MediaType printed = new MediaType("a", "b");
        assertThat(printed).hasToString("a/b");
        assertAllSame(printed, new MediaType("a", "b"));
    }

    @Test
    void responseEntityComesBackEqual() {
        for (int status : new int[] {201, 299}) {
            var response = ResponseEntity.status(status).header("X-A", "1", "2").body(Samples.order("a"));
            ResponseEntity<Samples.Order> copy = replay(response, new ParameterizedTypeReference<>() {});
            assertThat(copy).isEqualTo(response);
            assertThat(copy.getHeaders().getValuesAsList("x-a")).containsExactly("1", "2");
        }
        ResponseEntity<?> empty = ResponseEntity.noContent().build();
        assertThat(replay(empty, ResponseEntity.class)).isEqualTo(empty);
    }
}
