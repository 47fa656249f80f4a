package dev.forge.example;

import static org.assertj.core.api.Assertions.assertThat;
import static org.openqa.selenium.support.ui.ExpectedConditions.presenceOfElementLocated;
import static org.openqa.selenium.support.ui.ExpectedConditions.textToBe;

import dev.forge.idempotent.test.IdempotentTester;
import dev.forge.idempotent.test.server.Machine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.By;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.support.ui.WebDriverWait;
import org.springframework.beans.factory.annotation.Autowired;

/** Both pages in headless Chromium. {@code -Dscreenshot=FILE} saves the picture that the README shows. */
class BrowserTest extends RunningService {
    private static ChromeDriver browser;

    private final WebDriverWait patiently = new WebDriverWait(browser, Duration.ofSeconds(30), Duration.ofMillis(50));

    @Autowired
    private IdempotentTester idempotent;

    @BeforeAll
    static void openBrowser() {
        ChromeOptions options = new ChromeOptions()
                .setBinary(program("chromium", "google-chrome", "Google Chrome").toFile())
                .addArguments("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync")
                .addArguments("--disable-background-networking", "--disable-component-update")
                .addArguments("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
                .addArguments("--user-data-dir=" + Machine.scratchFolder("chromium"))
                .addArguments("--window-size=1060,920", "--force-device-scale-factor=1.5", "--hide-scrollbars");
        if (System.getProperty("user.name").equals("root")) {
            options.addArguments("--no-sandbox");
        }
        browser = new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(program("chromedriver").toFile())
                        .usingPort(Machine.freePort())
                        .build(),
                options);
    }

    @AfterAll
    static void closeBrowser() {
        if (browser != null) {
            browser.quit();
        }
    }

    @Test
    void pageShowsWhichRequestsRanWereReplayedOrWereRejected() throws IOException {
        browser.get(url("/"));
        awaitTotals(0, 0, 0);

        find("#reuse").click();
        awaitTotals(1, 0, 1);
        find("#storm").click();
        awaitTotals(2, 29, 1);
        new Actions(browser).doubleClick(find("#click")).perform();
        awaitTotals(3, 29, 2);

        assertThat(orders.all()).hasSize(3);
        assertThat(find("#log").getText()).contains("201 ran", "201 replayed", "409 ", "422 conflict");
        String screenshot = System.getProperty("screenshot");
        if (screenshot != null) {
            new Actions(browser).moveToElement(find("h1")).perform();
            Files.write(Path.of(screenshot), browser.getScreenshotAs(OutputType.BYTES));
        }
    }

    @Test
    void formSentTwicePlacesOneOrder() {
        String token = openForm();
        String receipt = submit("2", "#receipt");

        openFormWith(token);

        assertThat(submit("2", "#receipt")).isEqualTo(receipt).startsWith("2 × coffee");
        assertThat(orders.all()).hasSize(1);
    }

    @Test
    void correctedFormKeepsItsTokenAndASpentTokenTakesNoOtherOrder() {
        String token = openForm();
        submit("0", ".error");
        assertThat(find("[name=idempotentToken]").getDomProperty("value")).isEqualTo(token);
        submit("3", "#receipt");

        openFormWith(token);

        assertThat(submit("4", "#refusal")).contains("already been used");
        assertThat(orders.all()).extracting(Order::quantity).containsExactly(3);
    }

    @Test
    void formLeftOpenTooLongSaysSo() {
        openForm();
        idempotent.advance(Duration.ofMinutes(11));

        assertThat(submit("1", "#refusal")).contains("expired");
        assertThat(orders.all()).isEmpty();
    }

    private String openForm() {
        browser.get(url("/form"));
        return find("[name=idempotentToken]").getDomProperty("value");
    }

    /** As the back button does, where the browser has kept the page. */
    private void openFormWith(String token) {
        openForm();
        browser.executeScript("document.forms[0].idempotentToken.value = arguments[0]", token);
    }

    private String submit(String quantity, String expected) {
        find("#quantity").clear();
        find("#quantity").sendKeys(quantity);
        find("form button").click();
        return find(expected).getText();
    }

    private void awaitTotals(int ran, int replayed, int rejected) {
        patiently.until(textToBe(By.id("ran"), "" + ran));
        patiently.until(textToBe(By.id("replayed"), "" + replayed));
        patiently.until(textToBe(By.id("rejected"), "" + rejected));
        patiently.until(textToBe(By.id("orders"), "" + ran));
    }

    private WebElement find(String selector) {
        return patiently.until(presenceOfElementLocated(By.cssSelector(selector)));
    }

    private static Path program(String... names) {
        return Stream.of(names)
                .flatMap(name -> Machine.program(name, "/Applications/Google Chrome.app/Contents/MacOS").stream())
                .findFirst()
                .orElseThrow(() -> Machine.missing(names[0]));
    }
}
