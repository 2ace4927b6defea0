import dev.opkiln.Session;
import dev.opkiln.Tensor;
import java.io.File;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Map;

/** Gives outputs buffers of its own. The model gives twice its `x` as both `y` and `z`. */
public final class Buffers {
  private Buffers() {}

  private static ByteBuffer direct(int bytes) {
    return ByteBuffer.allocateDirect(bytes).order(ByteOrder.nativeOrder());
  }

  /** Prints `z`, and what its buffer starts with. */
  private static void print(Session session, Map<String, Tensor> inputs, Map<String, ByteBuffer> buffers) {
    try {
      ByteBuffer home = buffers.getOrDefault("z", direct(4));
      float[] z = session.run(inputs, buffers).get("z").floats();
      System.out.println(Arrays.toString(z) + " " + home.getFloat(home.position()));
    } catch (IllegalArgumentException error) {
      System.out.println(error.getMessage());
    }
  }

  public static void main(String[] arguments) {
    ByteBuffer input = direct(8).putFloat(0, 1).putFloat(4, 2);
    ByteBuffer shared = direct(8);
    Map<String, Tensor> x = Map.of("x", Tensor.of(Tensor.FLOAT, input, 2));
    try (Session session = Session.open(new File(arguments[0]), 1)) {
      print(session, x, Map.of("z", direct(64)));
      print(session, x, Map.of("y", direct(8), "z", direct(8)));
      print(session, x, Map.of("z", direct(9).position(1)));
      print(session, x, Map.of("z", direct(4)));
      print(session, x, Map.of("z", ByteBuffer.allocate(8)));
      print(session, x, Map.of("w", shared));
      print(session, x, Map.of("z", input));

      session.feedBack("y", "x");
      print(session, x, Map.of("z", shared));
      shared.putFloat(0, 100);
      print(session, Map.of(), Map.of("z", shared));
    }
  }
}
