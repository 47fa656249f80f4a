package dev.forge.idempotent.codec;

import static dev.forge.idempotent.codec.Samples.CODEC;
import static dev.forge.idempotent.codec.Samples.order;
import static dev.forge.idempotent.codec.Samples.replay;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.baomidou.mybatisplus.core.metadata.IPage;
import com.baomidou.mybatisplus.core.metadata.OrderItem;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.github.pagehelper.PageInfo;
import com.google.common.collect.ImmutableSortedMap;
import com.google.gson.JsonParser;
import dev.forge.idempotent.codec.Samples.Order;
import dev.forge.idempotent.codec.Samples.R;
import dev.forge.idempotent.codec.value.Types;
import java.io.IOException;
import java.math.MathContext;
import java.sql.Timestamp;
import java.time.DayOfWeek;
import java.util.Collections;
import java.util.Comparator;
import java.util.Date;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SimpleTimeZone;
import java.util.TimeZone;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;
import javax.money.MonetaryAmount;
import javax.money.MonetaryContextBuilder;
import javax.xml.datatype.DatatypeFactory;
import org.javamoney.moneta.FastMoney;
import org.javamoney.moneta.Money;
import org.joda.time.DateTime;
import org.joda.time.DateTimeZone;
import org.joda.time.Days;
import org.joda.time.Interval;
import org.joda.time.LocalDate;
import org.joda.time.Period;
import org.joda.time.chrono.BuddhistChronology;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.PageImpl;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.SliceImpl;
import org.springframework.data.domain.Sort;
import org.springframework.http.ResponseEntity;
import org.springframework.util.LinkedCaseInsensitiveMap;

/** The results that applications return and that their declared types do not prove. */
@SuppressWarnings("JavaUtilDate")
class ApplicationResultsTest {

    static final class AjaxResult extends HashMap<String, Object> {
        private static final long serialVersionUID = 1L;
    }

    interface Payment {}

    record Card<T>(T holder) implements Payment {}

    abstract static class Animal {
        String name = "a";
    }

    static class Dog extends Animal {
        int tricks = 2;
    }

    static final class Puppy extends Dog {}

    static final class Stamp extends Timestamp {
        private static final long serialVersionUID = 1L;

        Stamp() {
            super(-1500);
            setNanos(123_456_789);
        }
    }

    static Stream<Object> values() throws IOException {
        String json = "{\"z\":[1,1.50,12345678901,true,null,\"x\"],\"a\":{\"b\":{}}}";
        AjaxResult ajax = new AjaxResult();
        ajax.putAll(Map.of("data", List.of(order("a"), order("b")), "state", Samples.State.PAID));
        PageRequest second = PageRequest.of(1, 1, Sort.by(Sort.Order.desc("no").ignoreCase()));
        DateTime time = new DateTime(1L << 40, DateTimeZone.forID("Asia/Shanghai"));
        return Stream.of(
                ajax,
                Map.of("order", order("a"), "day", DayOfWeek.MONDAY),
                new Card<>(order("a")),
                ResponseEntity.status(299).header("A", "b").body(order("a")),
                new PageImpl<>(List.of(order("a")), second, 9),
                new PageImpl<>(List.of(order("a"))),
                new SliceImpl<>(List.of(order("a")), second, true),
                new ObjectMapper().readTree(json),
                MissingNode.getInstance(),
                JsonParser.parseString(json),
                com.alibaba.fastjson.JSON.parse(json, com.alibaba.fastjson.parser.Feature.OrderedField),
                com.alibaba.fastjson2.JSON.parse(json),
                Money.of(19.9, "EUR"),
                FastMoney.of(19.9, "CNY"),
                time,
                time.toLocalDateTime(),
                new LocalDate(2026, 5, 1),
                new Interval(time, Days.THREE),
                Period.days(3).plusHours(1),
                new cn.hutool.core.date.DateTime(1234).setMutable(false),
                new Stamp(),
                DatatypeFactory.newDefaultInstance().newXMLGregorianCalendar("2026-05-01T10:00:00.50+08:00"));
    }

    @ParameterizedTest
    @MethodSource("values")
    void valueReplaysEqualWhereverItIsDeclared(Object value) {
        R<?> result = new R<>(200, value);
        for (Object copy : List.of(
                replay(result, new ParameterizedTypeReference<R<?>>() {}).data(),
                replay(result, R.class).data(),
                replay(value, Types.isJdk(value.getClass()) ? Object.class : value.getClass()))) {
            assertThat(copy).isEqualTo(value).hasToString(value.toString());
        }
    }

    @Test
    void copiesOfLibraryValuesStillWork() throws IOException {
        assertThat(replay(Period.days(3), Object.class).plusDays(1).toStandardDays())
                .isEqualTo(Days.FOUR);
        var context =
                MonetaryContextBuilder.of(Money.class).set(new MathContext(3)).build();
        Money one = Money.of(
                1, "EUR", MonetaryContextBuilder.of(Money.class).setPrecision(3).build());
        assertThat(replay(one, MonetaryAmount.class).divide(3)).isEqualTo(one.divide(3));
        Money rounded = Money.of(1, "EUR", context);
        assertThat(replay(rounded, MonetaryAmount.class).divide(3)).isEqualTo(rounded.divide(3));
        JsonNode tree = replay(new ObjectMapper().readTree("{}"), JsonNode.class);
        assertThat(tree.withObject("/a").put("b", 1)).hasToString("{\"b\":1}");
        Page<Order> page =
                replay(new PageImpl<>(List.of(order("a"))), new ParameterizedTypeReference<Page<Order>>() {});
        assertThat(page.map(Order::no)).containsExactly("a");
    }

    @Test
    void subtypeComesBackAsItself() {
        assertThat(replay(new Card<>(1L), Payment.class)).isEqualTo(new Card<>(1L));
        for (Class<?> declared : List.of(Animal.class, Dog.class, Object.class)) {
            assertThat(replay(new Puppy(), declared))
                    .isInstanceOf(Puppy.class)
                    .usingRecursiveComparison()
                    .isEqualTo(new Puppy());
        }
        assertThat(replay(new Stamp(), Date.class).getNanos()).isEqualTo(123_456_789);
        assertThat(replay(new String[][] {{"a"}}, Object.class)).isDeepEqualTo(new String[][] {{"a"}});
        assertThat(replay(new int[] {1}, Object.class)).containsExactly(1);
        assertThat(replay(new Order[] {order("a")}, Object[].class)).containsExactly(order("a"));
    }

    @Test
    void pagesOfMyBatisKeepTheirRowsAndTotals() {
        var plus = new com.baomidou.mybatisplus.extension.plugins.pagination.Page<Order>(2, 1, 9)
                .setRecords(List.of(order("a")))
                .addOrder(OrderItem.desc("no"));
        assertThat(replay(plus, new ParameterizedTypeReference<IPage<Order>>() {}))
                .usingRecursiveComparison()
                .isEqualTo(plus);
        var helper = new com.github.pagehelper.Page<Order>(2, 1);
        helper.add(order("a"));
        helper.setTotal(9);
        List<Order> rows = replay(helper, new ParameterizedTypeReference<List<Order>>() {});
        assertThat(rows).hasToString(helper.toString());
        assertThat(replay(new PageInfo<>(rows), Object.class)).hasToString(new PageInfo<>(helper).toString());
    }

    @Test
    void wrappedMapsAndSetsStillIgnoreCase() {
        for (Map<String, Integer> map : List.<Map<String, Integer>>of(
                new TreeMap<>(String.CASE_INSENSITIVE_ORDER), new LinkedCaseInsensitiveMap<>())) {
            map.put("Auth-Code", 1);
            for (Map<String, Integer> wrapped : List.of(
                    Collections.unmodifiableMap(map),
                    Collections.checkedMap(map, String.class, Integer.class),
                    Collections.unmodifiableMap(Collections.synchronizedMap(map)))) {
                assertThat(replay(wrapped, Map.class).get("auth-code")).isOne();
            }
        }
        Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        names.add("A");
        assertThat(replay(Collections.unmodifiableSet(names), Set.class).contains("a"))
                .isTrue();
        for (Object plain :
                List.of(Collections.unmodifiableMap(Map.of(1, 2)), Collections.synchronizedList(List.of(1)))) {
            assertThat(replay(plain, Object.class)).isEqualTo(plain);
        }
    }

    @Test
    void valueThatWouldBehaveOtherwiseIsRefused() {
        for (Object value : List.of(
                Collections.unmodifiableMap(new TreeMap<>(Comparator.comparing(String::length))),
                Collections.unmodifiableMap(ImmutableSortedMap.orderedBy(String.CASE_INSENSITIVE_ORDER)
                        .put("a", 1)
                        .build()),
                Collections.unmodifiableMap(new IdentityHashMap<>()),
                Collections.newSetFromMap(new IdentityHashMap<>()),
                new SimpleTimeZone(1, "UTC"),
                new DateTime(1, BuddhistChronology.getInstanceUTC()))) {
            assertThatThrownBy(() -> CODEC.encode(value, Object.class)).hasMessageStartingWith("Cannot store");
        }
        assertThat(replay(TimeZone.getTimeZone("Asia/Tokyo"), TimeZone.class).getID())
                .isEqualTo("Asia/Tokyo");
    }

    static class Status implements Payment {
        static final Status PAID = new Status("paid");
        static final Status VOID = new Status("void") {};
        static final Status SHARED = new Status("");
        String label;

        Status(String label) {
            this.label = label;
        }
    }

    @Test
    void constantWithoutEqualsComesBackAsItself() {
        for (Class<?> declared : List.of(Status.class, Payment.class, Object.class)) {
            assertThat(replay(Status.PAID, declared)).isSameAs(Status.PAID);
            assertThat(replay(Status.VOID, declared)).isSameAs(Status.VOID);
            assertThat(replay(new Status("paid"), declared)).isNotSameAs(Status.PAID);
        }
    }

    static final class Rule {
        static final Rule ANY = new Rule();
        final Predicate<String> test = text -> true;
    }

    static final class Reply {
        static final Reply OK = new Reply();
        Object data = Thread.currentThread();
    }

    @Test
    void constantThatHoldsMoreThanDataReplaysOnlyIfItsFieldsAreFinal() {
        assertThat(replay(Rule.ANY, Rule.class)).isSameAs(Rule.ANY);
        assertThatThrownBy(() -> CODEC.encode(Reply.OK, Reply.class)).hasMessageContaining("result.data");
    }

    @Test
    void constantThatEachCallFillsInNeverShowsAnotherCallsData() {
        Status.SHARED.label = "for Ann";
        byte[] stored = CODEC.encode(Status.SHARED, Status.class);
        Status.SHARED.label = "for Bob";
        assertThatThrownBy(() -> CODEC.decode(stored, Status.class)).hasMessageContaining("holds something else");
    }
}
