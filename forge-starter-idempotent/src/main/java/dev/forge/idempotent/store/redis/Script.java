package dev.forge.idempotent.store.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import org.springframework.core.io.ClassPathResource;

/** A Lua script on one key. Each answers a string or nil. */
final class Script {

    static final Script CLAIM = new Script("claim");
    static final Script RENEW = new Script("renew");
    static final Script COMPLETE = new Script("complete");
    static final Script RELEASE = new Script("release");
    static final Script READ = new Script("read");
    static final Script FORGET = new Script("forget");
    static final Script REPLACE = new Script("replace");
    static final Script PROBE = new Script("probe");

    final byte[] source;
    final byte[] sha;

    private Script(String name) {
        try {
            source = new ClassPathResource(name + ".lua", Script.class).getContentAsByteArray();
            sha = HexFormat.of()
                    .formatHex(MessageDigest.getInstance("SHA-1").digest(source))
                    .getBytes(UTF_8);
        } catch (IOException | NoSuchAlgorithmException e) {
            throw new IllegalStateException("The script " + name + " cannot be loaded", e);
        }
    }
}
