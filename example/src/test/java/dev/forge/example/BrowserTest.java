package dev.forge.example;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Named.named;

import dev.forge.fixture.FormFixture;
import dev.forge.fixture.StoppableTime;
import dev.forge.idempotent.test.IdempotentTester;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.beans.factory.annotation.Autowired;

/** The pages in a browser. {@code -Dscreenshots=FOLDER} saves pictures, of which the README shows {@code index-1060}. */
class BrowserTest extends RunningService {
    private static Browser desktop;
    private static Browser phone;

    @Autowired
    private IdempotentTester idempotent;

    @Autowired
    private FormFixture form;

    @Autowired
    private StoppableTime time;

    @BeforeAll
    static void openBrowsers() {
        desktop = new Browser(true, 1060, 960);
        phone = new Browser(false, 390, 660);
    }

    @AfterAll
    static void closeBrowsers() {
        Stream.of(desktop, phone).filter(Objects::nonNull).forEach(Browser::close);
    }

    @AfterEach
    void startClock() {
        time.setStopped(false);
    }

    static List<Named<Browser>> browsers() {
        return List.of(named("desktop, back/forward cache on", desktop), named("phone, back/forward cache off", phone));
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("browsers")
    void eachButtonShowsItsAnswersOnTheScreen(Browser browser) {
        browser.open(url("/"));
        awaitTotals(browser, 0, 0, 0);
        browser.screenshot("start");

        browser.doubleClick("#click");
        awaitTotals(browser, 1, 0, 1);
        browser.awaitInView("#click + ul");
        browser.find("#storm").click();
        awaitTotals(browser, 2, 29, 1);
        browser.awaitInView("#storm + ul");
        browser.find("#reuse").click();
        awaitTotals(browser, 3, 29, 2);
        browser.awaitInView("#reuse + ul");

        List<String> numbers = orders.all().stream().map(Order::no).toList();
        assertThat(numbers).hasSize(3);
        assertThat(browser.text("#click + ul")).containsSubsequence("1 × 201 ran", numbers.get(0), "1 × 409");
        assertThat(browser.text("#storm + ul"))
                .containsSubsequence("1 × 201 ran", numbers.get(1), "29 × 201 replayed", numbers.get(1));
        assertThat(browser.text("#reuse + ul"))
                .containsSubsequence(numbers.get(2), "1 × 422 conflict", "already been used");

        browser.run("for (const detail of [1, 2]) wish.dispatchEvent(new MouseEvent('click', {detail}))");
        awaitTotals(browser, 4, 30, 2);
        browser.screenshot("index");
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("browsers")
    void orderCountIsFreshAfterBack(Browser browser) {
        browser.open(url("/"));
        browser.awaitText("#orders", 0);
        browser.open(url("/missing"));
        orders.insertOrGet(new Order("A-1", "tea", 1, Order.Status.PLACED));

        browser.back();

        browser.awaitText("#orders", 1);
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("browsers")
    void formSentAgainAfterBackPlacesNoSecondOrder(Browser browser) {
        browser.open(url("/form"));
        browser.type("#item", "cake");
        browser.type("#quantity", "3");
        browser.screenshot("form");
        String receipt = submit(browser, "#receipt");
        assertThat(receipt).startsWith("3 × cake");
        assertThat(browser.text("h1")).isEqualTo("Thank you");
        browser.screenshot("receipt");

        browser.back();
        assertThat(submit(browser, "#receipt")).isEqualTo(receipt);
        assertThat(browser.text("h1")).isEqualTo("No second order was placed");
        browser.screenshot("repeated");

        browser.back();
        browser.type("#quantity", "4");
        assertThat(submit(browser, "#refusal")).contains("first order stands").doesNotContain("key", "token");
        assertThat(browser.text("#receipt")).isEqualTo(receipt);
        browser.screenshot("refused");
        assertThat(orders.all()).extracting(Order::quantity).containsExactly(3);

        browser.submit("#new");
        browser.type("#item", "cake");
        browser.type("#quantity", "3");
        assertThat(submit(browser, "#receipt")).isNotEqualTo(receipt);
        assertThat(orders.all()).extracting(Order::quantity).containsExactly(3, 3);
    }

    @Test
    void correctedFormPlacesItsOrder() {
        phone.open(url("/form"));
        phone.type("#quantity", "99999999999");
        assertThat(submit(phone, ".error")).isEqualTo("Enter a whole number from 1 to 99.");
        phone.screenshot("error");

        phone.type("#quantity", "2.0");

        assertThat(submit(phone, "#receipt")).startsWith("2 × coffee");
    }

    @Test
    void formSentAgainAfterItExpiredShowsTheOrderThatStands() {
        desktop.open(url("/form"));
        String receipt = submit(desktop, "#receipt");
        idempotent.advance(Duration.ofMinutes(11));
        desktop.back();

        assertThat(submit(desktop, "#refusal")).contains("first order stands");
        assertThat(desktop.text("#receipt")).isEqualTo(receipt);
        assertThat(orders.all()).hasSize(1);
    }

    @Test
    void expiredFormKeepsWhatWasTyped() {
        phone.open(url("/form"));
        phone.type("#item", "cake");
        phone.type("#quantity", "7");
        idempotent.advance(Duration.ofMinutes(11));

        assertThat(submit(phone, "#expired")).contains("no order was placed");
        phone.screenshot("expired");
        assertThat(submit(phone, "#receipt")).startsWith("7 × cake");
    }

    @Test
    void formWithATokenOfItsOwnCanBeChangedBackAndCorrected() {
        orders.insertOrGet(new Order("A-1", "tea", 1, Order.Status.PLACED));
        desktop.open(url("/receipts/A-1"));
        desktop.type("#quantity", "100");
        assertThat(submit(desktop, ".error")).contains("1 to 99");

        for (String quantity : List.of("2", "3", "2")) {
            desktop.type("#quantity", quantity);
            assertThat(submit(desktop, "#receipt")).startsWith(quantity + " × tea");
            assertThat(desktop.text("h1")).isEqualTo("Your order is changed");
        }
    }

    /** The second click comes while the first post runs, or while the page that it leads to is loading. */
    @ParameterizedTest
    @CsvSource({"container, post", "container, page", "spring-session, post", "spring-session, page"})
    void firstTimeVisitorsDoubleClickEndsOnTheFirstClicksPage(String sessions, String slow) {
        form.begin(slow);
        time.setStopped(true);
        desktop.forgetCookies();
        desktop.open(url("/" + sessions + "/owners/new"));
        desktop.run("""
                const button = document.querySelector("button");
                fetch("stalled").then(() => button.click());
                setTimeout(() => button.click());
                """);
        desktop.awaitText("#message", "Owner 1 created");
        assertThat(form.posts()).isEqualTo(2);
        desktop.reload();
        desktop.awaitText("#message", "");

        time.setStopped(false);
        idempotent.advance(Duration.ofSeconds(3));
        desktop.open(url("/" + sessions + "/owners/new"));
        assertThat(submit(desktop, "h1")).isEqualTo("You have already sent this");
        assertThat(desktop.text("body")).contains("first stands", "sent again 10 minutes after");
        desktop.screenshot("built-in");
        assertThat(form.owners()).isOne();
    }

    @Test
    void unknownAddressGetsAPage() {
        phone.open(url("/receipts/unknown"));
        assertThat(phone.text("h1")).isEqualTo("We cannot find that order");
        phone.screenshot("missing");

        phone.open(url("/receipts/"));
        assertThat(phone.text("h1")).isEqualTo("We cannot find that page");
        for (String cut : List.of("/receipts", "/receipts/4f0c-", "/receipts/4f0c/…")) {
            phone.open(url(cut));
            assertThat(phone.text("h1")).startsWith("We cannot find that");
        }
        phone.open(url("/error"));
        assertThat(phone.text("h1")).isEqualTo("Something went wrong");
    }

    private static String submit(Browser browser, String expected) {
        browser.submit("form button");
        return browser.text(expected);
    }

    private static void awaitTotals(Browser browser, int ran, int replayed, int rejected) {
        browser.awaitText("#ran", ran);
        browser.awaitText("#replayed", replayed);
        browser.awaitText("#rejected", rejected);
        browser.awaitText("#orders", ran);
    }
}
