import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * Produces the lines of standard input through four transactional producers, one for each codec, whose transactions
 * overlap. Prints "committed N" or "aborted N" for each line N. Arguments: brokers, topic, records per turn.
 */
public class InterleavedTransactions {
  static class Writer {
    final KafkaProducer<byte[], byte[]> producer;
    final List<Integer> open = new ArrayList<>();

    Writer(String brokers, String topic, String codec) {
      Map<String, Object> settings =
          Map.of("bootstrap.servers", brokers, "transactional.id", topic + codec, "compression.type", codec);
      producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
      producer.initTransactions();
    }

    void end(boolean commit) {
      if (open.isEmpty()) return;
      if (commit) producer.commitTransaction();
      else producer.abortTransaction();
      for (int line : open) System.out.println((commit ? "committed " : "aborted ") + line);
      open.clear();
    }
  }

  public static void main(String[] args) throws Exception {
    var lines = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8)).lines().toList();
    var writers = List.of("gzip", "snappy", "lz4", "zstd").stream().map(c -> new Writer(args[0], args[1], c)).toList();
    var random = new Random(1);
    for (int line = 0; line < lines.size(); ) {
      Writer writer = writers.get(random.nextInt(writers.size()));
      if (writer.open.isEmpty()) writer.producer.beginTransaction();
      for (int left = 1 + random.nextInt(Integer.parseInt(args[2])); left > 0 && line < lines.size(); left--) {
        // Four zero bytes are also the key of an abort marker.
        byte[] key = random.nextInt(10) == 0 ? new byte[4] : ("key-" + line).getBytes(StandardCharsets.UTF_8);
        writer.producer.send(new ProducerRecord<>(args[1], key, lines.get(line).getBytes(StandardCharsets.UTF_8)));
        writer.open.add(line++);
      }
      // Otherwise an abort would drop the records before they reach the log.
      writer.producer.flush();
      if (random.nextInt(3) == 0) writer.end(random.nextInt(3) > 0);
    }
    for (Writer writer : writers) {
      writer.end(true);
      writer.producer.close();
    }
  }
}
