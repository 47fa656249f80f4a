package dev.forge.benchmarks;

import static java.util.Objects.requireNonNull;

import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Sides that take turns. After rounds to warm up, it prints each side's median. For each reference it adds the median of the
 * side's figure divided by the reference's in the same round, with the lowest and highest such ratio.
 */
final class Turns {

    private static final int ROUNDS = Integer.getInteger("rounds", 7);

    private static final int MAX_WARM_UPS = 40;

    /** Picks turns by their title and side, as for a profile. */
    private static final Pattern ONLY = Pattern.compile(System.getProperty("only", ""));

    private final String title;
    private final String unit;
    private final Map<String, Callable<Double>> sides = new LinkedHashMap<>();
    private final Set<String> references = new LinkedHashSet<>();
    private int warmUps = 2;
    private int rounds = ROUNDS;

    Turns(String title, String unit) {
        this.title = title;
        this.unit = unit;
    }

    Turns side(String name, Callable<Double> turn) {
        sides.put(name, turn);
        return this;
    }

    /** A side that the others are compared with. */
    Turns reference(String name, Callable<Double> turn) {
        references.add(name);
        return side(name, turn);
    }

    Turns warmUps(int count) {
        warmUps = count;
        return this;
    }

    /** For differences that are small beside the noise. */
    Turns timesAsManyRounds(int factor) {
        rounds *= factor;
        return this;
    }

    /** Returns the sides' medians, which are zero for those that were not picked. */
    double[] run() throws Exception {
        Map<String, double[]> figures = new LinkedHashMap<>();
        sides.keySet().forEach(name -> figures.put(name, new double[rounds]));
        List<String> picked = sides.keySet().stream()
                .filter(name -> ONLY.matcher(title + ": " + name).find())
                .toList();
        warmUp(picked);
        for (int round = 0; round < rounds; round++) {
            for (int turn = 0; turn < picked.size(); turn++) {
                String name = picked.get(Math.floorMod(turn + round, picked.size()));
                requireNonNull(figures.get(name))[round] =
                        requireNonNull(sides.get(name)).call();
            }
        }
        if (!picked.isEmpty()) {
            System.out.println("- " + title + ", " + unit);
        }
        for (String name : picked) {
            double[] own = requireNonNull(figures.get(name));
            StringBuilder line = new StringBuilder("  - " + name + ": " + number(median(own)));
            for (String other : references) {
                if (!references.contains(name) && picked.contains(other)) {
                    line.append("; ").append(ratio(own, requireNonNull(figures.get(other))) + " " + other);
                }
            }
            System.out.println(line);
        }
        return figures.values().stream().mapToDouble(Turns::median).toArray();
    }

    /** Goes on past the least number of rounds while the JIT compiler is busy for more than a tenth of the time. */
    private void warmUp(List<String> picked) throws Exception {
        CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
        boolean compiling = true;
        for (int round = 0; round < warmUps || (compiling && round < MAX_WARM_UPS); round++) {
            long compiled = compiler.getTotalCompilationTime();
            long started = System.nanoTime();
            for (String name : picked) {
                requireNonNull(sides.get(name)).call();
            }
            long millis = (System.nanoTime() - started) / 1_000_000;
            compiling = 10 * (compiler.getTotalCompilationTime() - compiled) > millis;
        }
    }

    private static String ratio(double[] own, double[] other) {
        double[] ratios = IntStream.range(0, own.length)
                .mapToDouble(round -> own[round] / other[round])
                .sorted()
                .toArray();
        return String.format(Locale.ROOT, "%.2fx (%.2f to %.2f)", median(ratios), ratios[0], ratios[own.length - 1]);
    }

    static double median(double[] figures) {
        return Arrays.stream(figures).sorted().toArray()[figures.length / 2];
    }

    static String number(double figure) {
        return String.format(Locale.ROOT, Math.abs(figure) >= 100 ? "%,.0f" : "%.2f", figure);
    }
}
