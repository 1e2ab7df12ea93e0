import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Properties;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * Sends invoice files to the pipeline's topic. With kafka-clients on the class path:
 *
 * <pre>java -cp "lib/*" SendInvoices.java localhost:9092 invoices.issued order-1042.xml</pre>
 */
public class SendInvoices {
  public static void main(String[] args) throws Exception {
    if (args.length < 3) {
      System.err.println("Usage: SendInvoices BROKERS TOPIC FILE...");
      System.exit(2);
    }
    var settings = new Properties();
    settings.put(ProducerConfig.BOOTSTRAP_SERVERS_CONFIG, args[0]);
    settings.put(ProducerConfig.ACKS_CONFIG, "all");
    settings.put(ProducerConfig.COMPRESSION_TYPE_CONFIG, "lz4");
    // The producer measures a record before compressing it, and an invoice may have 3 MB.
    settings.put(ProducerConfig.MAX_REQUEST_SIZE_CONFIG, 4_000_000);

    try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new ByteArraySerializer())) {
      for (String name : Arrays.copyOfRange(args, 2, args.length)) {
        Path file = Path.of(name);
        String orderId = file.getFileName().toString().replaceFirst("\\.xml$", "");
        // Bytes, not a String: KSeF's hash and the QR code are of the exact bytes. The key comes back on the outcome.
        var record = new ProducerRecord<>(args[1], orderId, Files.readAllBytes(file));
        record.headers().add("ksef-client-ref", orderId.getBytes(StandardCharsets.UTF_8));
        System.out.println(name + " is at " + producer.send(record).get());
      }
    }
  }
}
