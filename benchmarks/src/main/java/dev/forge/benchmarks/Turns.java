package dev.forge.benchmarks;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;

/**
 * Sides that take turns. After rounds to warm up, it prints each side's median, and the median of the first side's
 * figure divided by this side's in the same round, with the lowest and highest such ratio.
 */
final class Turns {

    private static final int ROUNDS = Integer.getInteger("rounds", 7);

    private final String title;
    private final String unit;
    private final Map<String, Callable<Double>> sides = new LinkedHashMap<>();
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

    Turns warmUps(int count) {
        warmUps = count;
        return this;
    }

    /** For differences that are small beside the noise. */
    Turns timesAsManyRounds(int factor) {
        rounds *= factor;
        return this;
    }

    /** Returns the sides' medians. */
    double[] run() throws Exception {
        List<String> names = new ArrayList<>(sides.keySet());
        List<Callable<Double>> turns = new ArrayList<>(sides.values());
        double[][] figures = new double[names.size()][rounds];
        for (int round = -warmUps; round < rounds; round++) {
            for (int turn = 0; turn < names.size(); turn++) {
                int side = Math.floorMod(turn + round, names.size());
                figures[side][Math.max(round, 0)] = turns.get(side).call();
            }
        }
        StringBuilder line = new StringBuilder("- " + title + ", " + unit + ":");
        for (int side = 0; side < names.size(); side++) {
            double[] own = figures[side];
            line.append(side == 0 ? " " : "; ")
                    .append(names.get(side))
                    .append(' ')
                    .append(number(median(own)));
            if (side > 0) {
                double[] ratios = IntStream.range(0, rounds)
                        .mapToDouble(i -> figures[0][i] / own[i])
                        .sorted()
                        .toArray();
                line.append(String.format(
                        Locale.ROOT, " (%.2fx, %.2f to %.2f)", median(ratios), ratios[0], ratios[rounds - 1]));
            }
        }
        System.out.println(line);
        return Arrays.stream(figures).mapToDouble(Turns::median).toArray();
    }

    static double median(double[] figures) {
        return Arrays.stream(figures).sorted().toArray()[figures.length / 2];
    }

    static String number(double figure) {
        return String.format(Locale.ROOT, Math.abs(figure) >= 100 ? "%,.0f" : "%.2f", figure);
    }
}
