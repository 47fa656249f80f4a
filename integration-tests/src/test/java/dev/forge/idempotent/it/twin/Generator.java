package dev.forge.idempotent.it.twin;

import dev.forge.idempotent.it.twin.Program.Entry;
import dev.forge.idempotent.it.twin.Program.Fault;
import dev.forge.idempotent.it.twin.Program.KeyKind;
import dev.forge.idempotent.it.twin.Program.Retry;
import dev.forge.idempotent.it.twin.Program.Route;
import dev.forge.idempotent.it.twin.Program.Sequel;
import dev.forge.idempotent.it.twin.Program.Style;
import dev.forge.idempotent.it.twin.Program.Transaction;
import dev.forge.idempotent.it.twin.Step.Kind;
import dev.forge.idempotent.it.twin.Step.Where;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/** Makes the program of a seed. A choice that is listed twice is twice as likely. */
final class Generator {

    private static final int MAX_DEPTH = 2;

    private final SplittableRandom random;

    /** The lists of steps that never run beside each other, so that a fault in one leaves the same work done each time. */
    private final List<List<Step>> sequential = new ArrayList<>();

    private Generator(long seed) {
        random = new SplittableRandom(seed);
    }

    static Program program(long seed) {
        return new Generator(seed).make(seed);
    }

    private Program make(long seed) {
        Entry entry = oneOf(Entry.SERVICE, Entry.SERVICE, oneOf(Entry.values()), oneOf(Entry.values()), Entry.LISTENER);
        Style style = switch (entry) {
            case SERVICE -> oneOf(Style.VALUE, Style.FUTURE, Style.MONO, Style.MONO);
            case MVC -> oneOf(Style.VALUE, oneOf(Style.values()));
            case WEBFLUX -> oneOf(Style.MONO, Style.MONO, Style.FUTURE);
            case TEMPLATE, LISTENER -> Style.VALUE;
        };
        KeyKind key = switch (entry) {
            case SERVICE -> oneOf(KeyKind.DEFAULT, KeyKind.REPLAYING, KeyKind.BUSINESS, KeyKind.EXCLUSIVE);
            case MVC, WEBFLUX ->
                oneOf(KeyKind.DEFAULT, KeyKind.REPLAYING, KeyKind.BUSINESS, KeyKind.EXCLUSIVE, KeyKind.CLIENT);
            case TEMPLATE -> oneOf(KeyKind.BUSINESS, KeyKind.BUSINESS, KeyKind.EXCLUSIVE);
            case LISTENER -> oneOf(KeyKind.DEFAULT, KeyKind.DEFAULT, KeyKind.BUSINESS, KeyKind.NONE);
        };
        boolean isCalled = (entry == Entry.SERVICE || entry == Entry.TEMPLATE) && style != Style.FUTURE;
        Transaction transaction = oneOf(
                Transaction.NONE,
                oneOf(Transaction.NONE, Transaction.INSIDE),
                isCalled ? Transaction.AROUND : Transaction.INSIDE);
        // One R2DBC connection takes one statement at a time.
        List<Step> steps = steps(0, true, style != Style.MONO || transaction == Transaction.NONE);
        Fault fault = fault(entry, style, transaction);
        if (fault != Fault.NONE && fault != Fault.ROLLBACK) {
            List<Step> place = oneOf(steps, sequential.get(random.nextInt(sequential.size())));
            place.add(random.nextInt(place.size() + 1), new Step.Trip(oneOf(1, 1, 1, 2)));
        }
        Retry retry = retry(entry, style, key, transaction, fault);
        // A step on Reactor's pool may have lost its user, so it is refused an earlier call's result under a derived
        // key.
        boolean derived = key == KeyKind.DEFAULT || key == KeyKind.REPLAYING;
        if (entry == Entry.SERVICE && style == Style.MONO && derived && retry == Retry.SENDER && changesThread(steps)) {
            key = KeyKind.BUSINESS;
        }
        boolean succeeds = fault == Fault.NONE || retry != Retry.NONE;
        Sequel sequel = oneOf(
                Sequel.NONE,
                Sequel.OTHER_KEY,
                succeeds
                        ? oneOf(
                                Sequel.SAME_KEY,
                                Sequel.SAME_KEY,
                                entry == Entry.LISTENER ? Sequel.SAME_KEY : Sequel.SHARED_STEPS)
                        : Sequel.NONE);
        return new Program(seed, entry, style, key, route(entry, key), transaction, steps, fault, retry, sequel);
    }

    /** A message that returns with the business key under which it was done is a duplicate. */
    private Route route(Entry entry, KeyKind key) {
        Route route = entry == Entry.LISTENER ? oneOf(Route.DIRECT, oneOf(Route.values())) : Route.DIRECT;
        return route == Route.PUT_BACK && key == KeyKind.BUSINESS ? Route.DIRECT : route;
    }

    private Fault fault(Entry entry, Style style, Transaction transaction) {
        return oneOf(
                Fault.NONE,
                Fault.EXCEPTION,
                style != Style.VALUE && entry != Entry.MVC ? Fault.CANCELLATION : Fault.EXCEPTION,
                transaction == Transaction.AROUND ? Fault.ROLLBACK : Fault.NONE,
                transaction == Transaction.NONE ? Fault.COMPENSATION : Fault.EXCEPTION);
    }

    private Retry retry(Entry entry, Style style, KeyKind key, Transaction transaction, Fault fault) {
        // A cancelled call that goes on to its end frees its lock, and its retry is then a new operation.
        boolean goesOn = fault == Fault.CANCELLATION && transaction != Transaction.AROUND;
        if (fault == Fault.NONE || (goesOn && key == KeyKind.EXCLUSIVE)) {
            return Retry.NONE;
        }
        if (entry == Entry.LISTENER) {
            return Retry.SENDER;
        }
        boolean thrown = fault == Fault.EXCEPTION || fault == Fault.COMPENSATION;
        boolean advised = thrown && entry != Entry.TEMPLATE && style != Style.FUTURE;
        return oneOf(Retry.NONE, Retry.SENDER, Retry.SENDER, advised ? Retry.ADVICE : Retry.SENDER);
    }

    private List<Step> steps(int depth, boolean isSequential, boolean mayFork) {
        List<Step> steps = new ArrayList<>();
        if (isSequential) {
            sequential.add(steps);
        }
        int count = depth == 0 ? random.nextInt(4) : depth > MAX_DEPTH ? 0 : oneOf(0, 0, 0, 0, 1, 2);
        for (int i = 0; i < count; i++) {
            Where where =
                    oneOf(Where.HERE, Where.HERE, Where.HERE, Where.EXECUTOR, mayFork ? Where.PARALLEL : Where.HERE);
            boolean forks = where == Where.PARALLEL;
            steps.add(new Step.Call(
                    oneOf("a", "a", "b", "c"),
                    oneOf(Kind.DERIVED, Kind.DERIVED_REPLAYING, oneOf(Kind.values())),
                    forks ? 2 : oneOf(1, 1, 1, 1, 2, 3),
                    where,
                    steps(depth + 1, isSequential && !forks, mayFork)));
        }
        return steps;
    }

    private static boolean changesThread(List<Step> steps) {
        return steps.stream()
                .anyMatch(step ->
                        step instanceof Step.Call call && (call.where() != Where.HERE || changesThread(call.steps())));
    }

    @SafeVarargs
    private <T> T oneOf(T... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
