import android.content.res.AssetManager;
import dev.opkiln.Session;
import dev.opkiln.Tensor;
import java.io.File;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.Callable;

/** Prints the scores of the vision model for a grey image, once for each way to open it, and then misuses. */
public final class App {
  private App() {}

  private static void misuse(Callable<Object> call) {
    try {
      call.call();
      System.out.println("no exception");
    } catch (Exception error) {
      System.out.println(error.getClass().getSimpleName());
    }
  }

  public static void main(String[] arguments) throws Exception {
    File model = new File(arguments[0]);
    float[] grey = new float[3 * 8 * 8];
    Arrays.fill(grey, 0.5f);
    Map<String, Tensor> image = Map.of("image", Tensor.of(grey, 1, 3, 8, 8));
    Session[] sessions = {
      Session.open(model, 2),
      Session.open(new AssetManager(model.getParentFile(), false), model.getName(), 1),
      Session.open(new AssetManager(model.getParentFile(), true), model.getName(), 1),
    };
    for (Session session : sessions) {
      System.out.println(Arrays.toString(session.run(image).get("scores").floats()));
    }

    Session session = sessions[0];
    ByteBuffer tooShort = ByteBuffer.allocateDirect(8);
    misuse(() -> session.run(Map.of()));
    misuse(() -> session.run(Map.of("image", Tensor.of(Tensor.FLOAT, tooShort, 1, 3, 8, 8))));
    misuse(() -> session.run(Map.of("image", Tensor.of(Tensor.FLOAT, ByteBuffer.allocate(768), 1, 3, 8, 8))));
    misuse(() -> session.run(Map.of("image", Tensor.of(grey, -1, -3, 8, 8))));
    misuse(() -> session.run(Map.of("image", Tensor.of(new long[192], 1, 3, 8, 8))));
    misuse(() -> session.run(session.inputs()));
    misuse(() -> session.run(null));
    misuse(() -> Session.open(tooShort, 1));
    misuse(() -> Session.open(model, 0));
    session.close();
    session.close();
    misuse(() -> session.run(image));
  }
}
