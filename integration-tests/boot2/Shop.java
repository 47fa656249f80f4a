import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;

/** Prints why it cannot start. */
@EnableAutoConfiguration
public class Shop {

    public static void main(String[] arguments) {
        try {
            SpringApplication.run(Shop.class, arguments).close();
        } catch (IllegalStateException refusal) {
            System.out.println("> " + refusal.getMessage());
        }
    }
}
