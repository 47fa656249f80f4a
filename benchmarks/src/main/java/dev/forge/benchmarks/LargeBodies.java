package dev.forge.benchmarks;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.sun.management.ThreadMXBean;
import dev.forge.idempotent.Idempotent;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.management.ManagementFactory;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.multipart.MultipartFile;

/** 100 MB in and out of a guarded handler. What the server's threads allocate bounds what they can hold. */
final class LargeBodies {

    private static final int MEGABYTES = 100;
    private static final byte[] MEGABYTE = new byte[1_000_000];

    private LargeBodies() {}

    @RestController
    static class Files {
        private final Executions executions;

        Files(Executions executions) {
            this.executions = executions;
        }

        @Idempotent
        @PostMapping("/upload")
        public long upload(@RequestParam MultipartFile file) {
            executions.count();
            return file.getSize();
        }

        @Idempotent
        @PostMapping("/download")
        public void download(HttpServletResponse response) throws IOException {
            executions.count();
            for (int i = 0; i < MEGABYTES; i++) {
                response.getOutputStream().write(MEGABYTE);
            }
        }
    }

    static void run(Bench bench) throws Exception {
        Map<String, String> settings = Map.of(
                "spring.main.web-application-type", "servlet",
                "spring.servlet.multipart.max-file-size", "-1",
                "spring.servlet.multipart.max-request-size", "-1");
        try (ConfigurableApplicationContext application =
                bench.start(Bench.GUARD + Endpoints.MVC, settings, Files.class)) {
            String server = "http://127.0.0.1:" + Endpoints.port(application);
            List<byte[]> upload = new ArrayList<>(Collections.nCopies(MEGABYTES, MEGABYTE));
            upload.add(0, "--b\r\nContent-Disposition: form-data; name=file; filename=f\r\n\r\n".getBytes(US_ASCII));
            upload.add("\r\n--b--\r\n".getBytes(US_ASCII));
            time(
                    bench,
                    "upload",
                    HttpRequest.newBuilder(URI.create(server + "/upload"))
                            .header("Content-Type", "multipart/form-data; boundary=b")
                            .POST(HttpRequest.BodyPublishers.ofByteArrays(upload)),
                    "100000000".length());
            time(
                    bench,
                    "response",
                    HttpRequest.newBuilder(URI.create(server + "/download")).POST(HttpRequest.BodyPublishers.noBody()),
                    (long) MEGABYTES * MEGABYTE.length);
        }
    }

    private static void time(Bench bench, String what, HttpRequest.Builder request, long length) throws Exception {
        HttpClient client =
                HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
        long millis = 0;
        long allocated = 0;
        for (int round = 0; round < 3; round++) {
            bench.reset();
            long before = allocatedByTomcat();
            long started = System.nanoTime();
            HttpResponse<InputStream> response = client.send(
                    request.setHeader("Idempotency-Key", "large").build(), HttpResponse.BodyHandlers.ofInputStream());
            try (InputStream body = response.body()) {
                Bench.expect("bytes", body.transferTo(OutputStream.nullOutputStream()), length);
            }
            millis = (System.nanoTime() - started) / 1_000_000;
            allocated = allocatedByTomcat() - before;
            bench.check(1, 1);
        }
        System.out.printf(
                "- MVC, a 100 MB %s: %d ms; the server allocates %s MB%n",
                what, millis, Turns.number((double) allocated / 1e6));
    }

    private static long allocatedByTomcat() {
        ThreadMXBean threads = ManagementFactory.getPlatformMXBean(ThreadMXBean.class);
        return Arrays.stream(threads.dumpAllThreads(false, false, 0))
                .filter(thread -> thread.getThreadName().startsWith("http-nio"))
                .mapToLong(thread -> threads.getThreadAllocatedBytes(thread.getThreadId()))
                .sum();
    }
}
