package dev.forge.idempotent.it.ledger;

import jakarta.persistence.EntityManager;
import jakarta.persistence.PersistenceContext;
import java.util.UUID;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Mapper;
import org.apache.ibatis.annotations.Param;
import org.springframework.jdbc.core.JdbcTemplate;

/** Writes the effect that tests count, in one of three ways. */
interface Book {

    String TABLE = "create table payment (id varchar(36) primary key, ref varchar(80), version int)";

    Payment write(String ref);

    static int count(JdbcTemplate jdbc, String ref) {
        return jdbc.queryForObject("select count(*) from payment where ref = ?", Integer.class, ref);
    }

    static Payment newPayment(String ref) {
        Payment payment = new Payment();
        payment.id = UUID.randomUUID().toString();
        payment.ref = ref;
        return payment;
    }

    record Jdbc(JdbcTemplate jdbc) implements Book {
        @Override
        public Payment write(String ref) {
            Payment payment = newPayment(ref);
            jdbc.update("insert into payment values (?, ?, 0)", payment.id, ref);
            return payment;
        }
    }

    @Mapper
    interface Statements {
        @Insert("insert into payment values (#{id}, #{ref}, 0)")
        void insert(@Param("id") String id, @Param("ref") String ref);
    }

    record MyBatis(Statements statements) implements Book {
        @Override
        public Payment write(String ref) {
            Payment payment = newPayment(ref);
            statements.insert(payment.id, ref);
            return payment;
        }
    }

    class Jpa implements Book {

        @PersistenceContext
        EntityManager entities;

        /** The change after {@code persist} raises the version, but only at the flush. */
        @Override
        public Payment write(String ref) {
            Payment payment = newPayment("draft");
            entities.persist(payment);
            payment.ref = ref;
            return payment;
        }
    }
}
