import dev.opkiln.Session;
import dev.opkiln.Tensor;
import java.io.File;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** As native.c. Usage: Steps copies|buffers|feedBack MODEL HEADS LENGTH WIDTH STEPS */
public final class Steps {
  private Steps() {}

  private static Map<String, ByteBuffer> buffers(int bytes) {
    return Map.of("k_next", ByteBuffer.allocateDirect(bytes), "v_next", ByteBuffer.allocateDirect(bytes));
  }

  public static void main(String[] arguments) {
    boolean feedsBack = arguments[0].equals("feedBack");
    int heads = Integer.parseInt(arguments[2]);
    int length = Integer.parseInt(arguments[3]);
    int width = Integer.parseInt(arguments[4]);
    long[] times = new long[Integer.parseInt(arguments[5])];
    String[][] states = {{"k_next", "k"}, {"v_next", "v"}};
    Map<String, Tensor> inputs = new HashMap<>();
    inputs.put("x", Tensor.of(new float[heads * width], heads, 1, width));
    int bytes = 8 * heads * length * width;
    List<Map<String, ByteBuffer>> sides =
        arguments[0].equals("buffers") ? List.of(buffers(bytes), buffers(bytes)) : List.of(Map.of(), Map.of());
    try (Session session = Session.open(new File(arguments[1]), 1)) {
      for (String[] state : states) {
        inputs.put(state[1], Tensor.of(new float[heads * length * width], heads, length, width));
        if (feedsBack) session.feedBack(state[0], state[1]);
      }
      for (int step = 0; step < times.length; ++step) {
        long start = System.nanoTime();
        Map<String, Tensor> outputs = session.run(inputs, sides.get(step % 2));
        for (String[] state : states) inputs.compute(state[1], (name, old) -> outputs.get(state[0]));
        times[step] = System.nanoTime() - start;
      }
    }
    for (long time : times) System.out.println(time);
  }
}
