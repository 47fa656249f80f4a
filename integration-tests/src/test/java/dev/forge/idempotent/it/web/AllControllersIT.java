package dev.forge.idempotent.it.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.forge.idempotent.Idempotent;
import dev.forge.idempotent.it.support.App;
import dev.forge.idempotent.it.support.Feature;
import dev.forge.idempotent.it.support.Http;
import dev.forge.idempotent.it.support.Http.Response;
import java.util.function.Function;
import org.springframework.aop.support.AopUtils;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** The recipe in docs/scripts.md for clients that send no keys, in an application with a page of its own for refusals. */
class AllControllersIT extends WebTest {

    @RestController
    static class Admin {

        private final Desk desk;

        Admin(Desk desk) {
            this.desk = desk;
        }

        @PostMapping({"/admin/role/update", "/admin/login", "/cart/add"})
        public int any() {
            return desk.run();
        }

        @Idempotent
        @PostMapping("/cart/checkout")
        public int checkout() {
            return desk.run();
        }
    }

    @OnBothStacks
    void guardsTheApplicationsControllersForSecondsAndLeavesPathsOut(Stack stack) {
        try (App app = stack.of(Admin.class)
                .with(Feature.SPRINGDOC, Feature.THYMELEAF)
                .property(
                        "idempotent.pointcut",
                        "@within(org.springframework.web.bind.annotation.RestController)"
                                + " || @within(org.springframework.stereotype.Controller)")
                .property("idempotent.derived.expire", "2s")
                .property("idempotent.http.excluded-paths", "/admin/login, /cart/**")
                .property("idempotent.http.refusal-view", "web-refused")
                .start()) {
            Function<String, Http.Request> post = path -> asUser(app.http(), path);

            // While the first is held up, no window can close.
            desk.holdUp();
            var first = post.apply("/admin/role/update").sendAsync();
            desk.awaitRuns(1);
            assertProblem(post.apply("/admin/role/update").send(), 409, "in_progress");
            Response page = post.apply("/admin/role/update")
                    .header("Accept", "text/html")
                    .send();
            assertThat(page.status()).isEqualTo(409);
            assertThat(page.text()).contains("Sorry: in_progress We are still working on this");
            desk.open();
            assertRan(first.join());
            await().until(() -> post.apply("/admin/role/update").send().status() == 200);

            for (String path : new String[] {"/admin/login", "/admin/login", "/cart/add", "/cart/add"}) {
                assertRan(post.apply(path).send());
            }
            desk.holdUp();
            var checkout = post.apply("/cart/checkout").sendAsync();
            desk.awaitRuns(7);
            assertProblem(post.apply("/cart/checkout").send(), 409, "in_progress");
            desk.open();
            assertRan(checkout.join());

            assertThat(app.context()
                            .getBeansWithAnnotation(RestController.class)
                            .values())
                    .filteredOn(controller -> !(controller instanceof Admin))
                    .isNotEmpty()
                    .noneMatch(AopUtils::isAopProxy);
        }
    }
}
