import dev.opkiln.OpkilnException;
import dev.opkiln.Session;
import dev.opkiln.Tensor;
import java.io.File;
import java.util.Map;

/** Feeds a state back and cancels a run. The model adds `trips` to `past`, and gives that as two outputs. */
public final class Stream {
  private Stream() {}

  private static void print(Session session, Map<String, Tensor> inputs) {
    try {
      Map<String, Tensor> outputs = session.run(inputs);
      System.out.println(outputs.keySet() + " " + outputs.get("seen").floats()[0]);
    } catch (OpkilnException error) {
      System.out.println(error.getMessage().replaceAll(".*: ", ""));
    }
  }

  public static void main(String[] arguments) throws InterruptedException {
    Tensor two = Tensor.of(new long[] {2});
    Map<String, Tensor> first = Map.of("trips", two, "past", Tensor.of(new float[] {1}, 1));
    try (Session session = Session.open(new File(arguments[0]), 1)) {
      session.feedBack("present", "past");
      print(session, Map.of("trips", two));
      print(session, first);
      Thread runner = new Thread(() -> print(session, Map.of("trips", Tensor.of(new long[] {Long.MAX_VALUE}))));
      for (runner.start(); runner.isAlive(); runner.join(10)) session.cancel();
      print(session, Map.of("trips", two));
      print(session, first);
    }
  }
}
