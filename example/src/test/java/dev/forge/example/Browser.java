package dev.forge.example;

import static org.assertj.core.api.Assertions.assertThat;
import static org.openqa.selenium.support.ui.ExpectedConditions.presenceOfElementLocated;
import static org.openqa.selenium.support.ui.ExpectedConditions.textToBe;

import dev.forge.idempotent.test.server.Machine;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Stream;
import org.openqa.selenium.By;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebDriverException;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.support.ui.WebDriverWait;

/** Headless Chromium, which can reach this machine alone. */
final class Browser implements AutoCloseable {
    private final boolean backForwardCache;
    private final ChromeDriver driver;
    private final WebDriverWait patiently;

    Browser(boolean backForwardCache, int width, int height) {
        this.backForwardCache = backForwardCache;
        ChromeOptions options = new ChromeOptions()
                .setBinary(program("chromium", "google-chrome", "Google Chrome").toFile())
                .addArguments("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync")
                .addArguments("--disable-background-networking", "--disable-component-update", "--hide-scrollbars")
                .addArguments("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
                .addArguments("--user-data-dir=" + Machine.scratchFolder("chromium"));
        if (!backForwardCache) {
            options.addArguments("--disable-features=BackForwardCache");
        }
        if (System.getProperty("user.name").equals("root")) {
            options.addArguments("--no-sandbox");
        }
        driver = new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(program("chromedriver").toFile())
                        .usingPort(Machine.freePort())
                        .build(),
                options);
        driver.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", height, "deviceScaleFactor", 1.5, "mobile", false));
        patiently = new WebDriverWait(driver, Duration.ofSeconds(30), Duration.ofMillis(50));
    }

    void open(String url) {
        driver.get(url);
        driver.executeScript("window.openedByTest = true");
    }

    /** Presses Back, to a page that {@link #open} showed, and checks that it came from where this browser should get it. */
    void back() {
        if (!backForwardCache) {
            driver.executeCdpCommand("Network.clearBrowserCache", Map.of());
        }
        driver.navigate().back();
        assertThat(driver.executeScript("return window.openedByTest === true"))
                .as("the page came out of the back/forward cache")
                .isEqualTo(backForwardCache);
    }

    /** Runs the body of an async function in the page, and gives its value. */
    Object run(String script) {
        return driver.executeScript("return (async () => {" + script + "})()");
    }

    void reload() {
        driver.navigate().refresh();
    }

    void forgetCookies() {
        driver.executeCdpCommand("Network.clearBrowserCookies", Map.of());
    }

    /** Clicks, and waits for the next page. */
    void submit(String selector) {
        run("window.left = true");
        find(selector).click();
        patiently
                .ignoring(WebDriverException.class)
                .until(ignored -> run("return !window.left && document.readyState === 'complete'"));
    }

    WebElement find(String selector) {
        return patiently.until(presenceOfElementLocated(By.cssSelector(selector)));
    }

    String text(String selector) {
        return find(selector).getText();
    }

    void type(String selector, String text) {
        find(selector).clear();
        find(selector).sendKeys(text);
    }

    void doubleClick(String selector) {
        new Actions(driver).doubleClick(find(selector)).perform();
    }

    void awaitText(String selector, Object text) {
        patiently.until(textToBe(By.cssSelector(selector), text.toString()));
    }

    /** Waits until all of an element is on the screen. */
    void awaitInView(String selector) {
        patiently.until(ignored -> driver.executeScript("""
                const box = arguments[0].getBoundingClientRect();
                return box.top >= 0 && box.bottom <= innerHeight && box.right <= innerWidth;
                """, find(selector)));
    }

    /** Saves a picture, if the system property {@code screenshots} names a folder. */
    void screenshot(String name) {
        String folder = System.getProperty("screenshots");
        if (folder != null) {
            new Actions(driver).moveToLocation(0, 0).perform();
            Path file = Path.of(folder, name + "-" + driver.executeScript("return innerWidth") + ".png");
            try {
                Files.write(file, driver.getScreenshotAs(OutputType.BYTES));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    @Override
    public void close() {
        driver.quit();
    }

    private static Path program(String... names) {
        return Stream.of(names)
                .flatMap(name -> Machine.program(name, "/Applications/Google Chrome.app/Contents/MacOS").stream())
                .findFirst()
                .orElseThrow(() -> Machine.missing(names[0]));
    }
}
