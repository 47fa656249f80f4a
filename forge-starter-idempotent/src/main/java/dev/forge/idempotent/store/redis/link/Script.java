package dev.forge.idempotent.store.redis.link;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import org.springframework.core.io.ClassPathResource;

/** A Lua script on one key. Each answers a string or nil. */
public final class Script {

    private static final String FOLDER = "/dev/forge/idempotent/store/redis/";

    public static final Script CLAIM = new Script("claim");
    public static final Script RENEW = new Script("renew");
    public static final Script COMPLETE = new Script("complete");
    public static final Script RELEASE = new Script("release");
    public static final Script READ = new Script("read");
    public static final Script TIME_TO_LIVE = new Script("time-to-live");
    public static final Script FORGET = new Script("forget");
    public static final Script PROBE = new Script("probe");

    public final byte[] source;
    public final byte[] sha;

    private Script(String name) {
        try {
            source = new ClassPathResource(FOLDER + name + ".lua", Script.class).getContentAsByteArray();
            sha = HexFormat.of()
                    .formatHex(MessageDigest.getInstance("SHA-1").digest(source))
                    .getBytes(UTF_8);
        } catch (IOException | NoSuchAlgorithmException e) {
            throw new IllegalStateException("The script " + name + " cannot be loaded", e);
        }
    }
}
