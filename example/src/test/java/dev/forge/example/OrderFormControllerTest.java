package dev.forge.example;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forge.idempotent.test.Duplicates;
import dev.forge.idempotent.test.IdempotentTester;
import java.net.URI;
import java.net.http.HttpClient;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.util.MultiValueMap;
import org.springframework.web.client.RestClient;

/** What a test cannot make a browser send: clicks that race, and values that the number field holds back. */
class OrderFormControllerTest extends RunningService {
    private final RestClient http = RestClient.builder()
            .requestFactory(new JdkClientHttpRequestFactory(HttpClient.newHttpClient()))
            .defaultStatusHandler(status -> true, (request, response) -> {})
            .build();

    @Autowired
    private IdempotentTester idempotent;

    private URI form;

    @BeforeEach
    void openForm() {
        URI start = URI.create(url("/form"));
        form = start.resolve(
                http.get().uri(start).retrieve().toBodilessEntity().getHeaders().getLocation());
    }

    @Test
    void clicksThatRaceAllLeadToOneReceipt() {
        List<URI> receipts =
                Duplicates.fire(5, () -> submit("2").getHeaders().getLocation()).values();

        assertThat(orders.all()).hasSize(1);
        assertThat(receipts)
                .extracting(URI::getPath)
                .containsOnly("/receipts/" + orders.all().get(0).no());
    }

    @ParameterizedTest
    @ValueSource(strings = {"2.0", "02", " 2 ", "0.2e1"})
    void otherSpellingOfAQuantityIsTheSameOrder(String quantity) {
        URI first = submit("2").getHeaders().getLocation();

        assertThat(submit(quantity).getHeaders().getLocation()).hasPath(first.getPath());
    }

    @ParameterizedTest
    @ValueSource(strings = {"2.5", "two", "", "0", "100", "1e999999999"})
    void badQuantityGetsAPlainMessageAndLeavesTheFormUsable(String quantity) {
        assertThat(submit(quantity).getBody())
                .contains("Enter a whole number from 1 to 99.", "action=\"" + form.getPath() + "\"")
                .doesNotContain("java.");
        assertThat(orders.all()).isEmpty();

        assertThat(submit("2").getHeaders().getLocation().getPath()).startsWith("/receipts/");
    }

    @Test
    void refusalShowsTheOrderThatStandsAndAReference() {
        submit("2");

        assertThat(submit("3").getBody()).contains("2 × tea").containsPattern("quote this reference: [\\w.-]{10,}");
    }

    @Test
    void uniqueIndexStopsASecondOrderWhenTheKeyIsLost() {
        idempotent.startOutage();
        URI receipt = submit("2").getHeaders().getLocation();
        // As on another instance, which knows nothing of the first post while Redis is away.
        idempotent.reset();
        idempotent.startOutage();

        assertThat(submit("3").getBody()).contains("without these changes", "2 × tea");
        assertThat(submit("2").getHeaders().getLocation()).isEqualTo(receipt);
        assertThat(orders.all()).hasSize(1);
    }

    private ResponseEntity<String> submit(String quantity) {
        return http.post()
                .uri(form)
                .accept(MediaType.TEXT_HTML)
                .contentType(MediaType.APPLICATION_FORM_URLENCODED)
                .body(MultiValueMap.fromSingleValue(Map.of("item", "tea", "quantity", quantity)))
                .retrieve()
                .toEntity(String.class);
    }
}
