package dev.forge.idempotent.call.transaction;

import dev.forge.idempotent.support.SpringInternals;
import java.sql.SQLException;
import java.util.List;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ClassUtils;

/** The JDBC connections of this thread's transaction. Drivers and pools close one when its link fails. */
final class BoundConnections {

    private static final boolean JDBC = ClassUtils.isPresent(
            "org.springframework.jdbc.datasource.ConnectionHolder", BoundConnections.class.getClassLoader());

    private BoundConnections() {}

    static boolean areAllClosed() {
        List<Object> holders = holders();
        return !holders.isEmpty() && holders.stream().allMatch(BoundConnections::isClosed);
    }

    static boolean isAnyClosed() {
        return holders().stream().anyMatch(BoundConnections::isClosed);
    }

    /** How many savepoints Spring has set on them in this transaction. */
    static int savepoints() {
        return holders().stream().mapToInt(SpringInternals::savepoints).sum();
    }

    private static List<Object> holders() {
        return TransactionSynchronizationManager.getResourceMap().values().stream()
                .filter(resource -> JDBC && resource instanceof ConnectionHolder)
                .toList();
    }

    private static boolean isClosed(Object holder) {
        try {
            return ((ConnectionHolder) holder).getConnection().isClosed();
        } catch (SQLException | RuntimeException noAnswer) {
            return false;
        }
    }
}
