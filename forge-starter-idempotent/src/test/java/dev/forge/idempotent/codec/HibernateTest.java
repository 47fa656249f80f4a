package dev.forge.idempotent.codec;

import static dev.forge.idempotent.codec.Samples.assertAllDiffer;
import static dev.forge.idempotent.codec.Samples.assertAllSame;
import static dev.forge.idempotent.codec.Samples.replay;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.OneToMany;
import java.util.ArrayList;
import java.util.List;
import org.hibernate.Hibernate;
import org.hibernate.SessionFactory;
import org.hibernate.cfg.Configuration;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class HibernateTest {

    private static SessionFactory database;

    @Entity(name = "Cart")
    public static class Cart {
        @Id
        long id;

        @OneToMany
        List<Item> items = new ArrayList<>();
    }

    @Entity(name = "Item")
    public static class Item {
        @Id
        long id;
    }

    private static Cart cart(long id) {
        Cart cart = new Cart();
        cart.id = id;
        cart.items.add(new Item());
        cart.items.get(0).id = 10 * id;
        return cart;
    }

    @BeforeAll
    static void storeTwoCarts() {
        database = new Configuration()
                .addAnnotatedClass(Cart.class)
                .addAnnotatedClass(Item.class)
                .setProperty("hibernate.connection.url", "jdbc:h2:mem:codec")
                .setProperty("hibernate.hbm2ddl.auto", "create-drop")
                .setProperty("jakarta.persistence.validation.mode", "none")
                .buildSessionFactory();
        database.inTransaction(session -> {
            for (Cart cart : List.of(cart(1), cart(2))) {
                session.persist(cart.items.get(0));
                session.persist(cart);
            }
        });
    }

    @AfterAll
    static void close() {
        database.close();
    }

    @Test
    void proxyHashesLikeItsEntity() {
        database.inSession(session -> {
            Cart proxy = session.getReference(Cart.class, 1L);
            assertThat(Hibernate.isInitialized(proxy)).isFalse();
            assertAllSame(proxy, cart(1));
        });
    }

    @Test
    void proxyReplaysAsItsEntity() {
        Cart copy = database.fromSession(s -> replay(s.getReference(Cart.class, 1L), Cart.class));
        assertThat(copy).usingRecursiveComparison().isEqualTo(cart(1));
    }

    @Test
    void whatCanNoLongerBeLoadedCountsByItsIdAndIsNotStored() {
        assertAllSame(detachedProxy(1), detachedProxy(1));
        assertAllSame(detachedItems(1), detachedItems(1));
        assertAllDiffer(detachedProxy(1), detachedProxy(2), detachedItems(1), detachedItems(2));
        assertThatThrownBy(() -> replay(detachedItems(1), List.class))
                .hasMessageContaining("LazyInitializationException");
    }

    private static Cart detachedProxy(long id) {
        return database.fromSession(session -> session.getReference(Cart.class, id));
    }

    private static List<Item> detachedItems(long id) {
        return database.fromSession(session -> session.find(Cart.class, id).items);
    }
}
