package dev.opkiln;

import android.content.res.AssetFileDescriptor;
import android.content.res.AssetManager;
import java.io.Closeable;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.channels.ReadableByteChannel;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * A loaded model. Threads may share one, and then take turns. Its memory and threads last until it is closed.
 * In each {@code open}, {@code threads} counts the caller's, so 1 starts none.
 */
public final class Session implements Closeable {
  static {
    System.loadLibrary("opkiln");
    System.loadLibrary("opkiln_jni");
    initialize(Tensor.class);
  }

  private long handle;
  private final Tensor[] declaredOutputs;
  private final byte[][] fedTo; // For each output, the name of the input that takes it, or null.
  private final long[] lastOutputs = {0};
  private final Object closing = new Object(); // Keeps cancel, which takes no turn, apart from close.

  private Session(long handle) {
    this.handle = handle;
    declaredOutputs = declared(handle, true);
    fedTo = new byte[declaredOutputs.length][];
  }

  /** From a file, with any external weights in its folder. */
  public static Session open(File model, int threads) {
    return new Session(openFile(terminated(model.getPath()), threads));
  }

  /** From the remaining bytes of a direct buffer, which is not needed afterwards. */
  public static Session open(ByteBuffer model, int threads) {
    return new Session(openMemory(Tensor.remainder(model), threads));
  }

  /** From an app's assets. One that is stored without compression is mapped rather than read. */
  public static Session open(AssetManager assets, String name, int threads) throws IOException {
    ByteBuffer model;
    try (AssetFileDescriptor asset = assets.openFd(name);
         FileInputStream file = new FileInputStream(asset.getFileDescriptor())) {
      model = file.getChannel().map(FileChannel.MapMode.READ_ONLY, asset.getStartOffset(), asset.getLength());
    } catch (FileNotFoundException compressedOrMissing) {
      model = read(assets, name);
    }
    return open(model, threads);
  }

  /** The inputs as the model declares them, in its order and without data. An open dimension is -1. */
  public synchronized Map<String, Tensor> inputs() {
    return byName(declared(liveHandle(), false));
  }

  /** The same for the outputs. */
  public synchronized Map<String, Tensor> outputs() {
    return byName(declared(liveHandle(), true));
  }

  /** Computes the outputs. They are copies, which outlast the session and may be the inputs of a later run. */
  public Map<String, Tensor> run(Map<String, Tensor> inputs) {
    return run(inputs, new LinkedHashMap<String, ByteBuffer>());
  }

  /**
   * The same without allocating the outputs that {@code buffers} names. Each is copied to the remaining bytes of its
   * direct buffer, unless those are too few. That may be an input's buffer, which then holds the output.
   */
  public synchronized Map<String, Tensor> run(Map<String, Tensor> inputs, Map<String, ByteBuffer> buffers) {
    ByteBuffer[] homes = new ByteBuffer[fedTo.length];
    for (Map.Entry<String, ByteBuffer> buffer : buffers.entrySet()) {
      homes[positionOf(buffer.getKey())] = Tensor.remainder(buffer.getValue());
    }
    Map<String, Tensor> given = new LinkedHashMap<>(inputs);
    byte[][] names = new byte[given.size()][];
    Tensor[] tensors = new Tensor[given.size()];
    int count = 0;
    for (Map.Entry<String, Tensor> input : given.entrySet()) {
      names[count] = terminated(input.getKey());
      tensors[count++] = Tensor.withData(input.getValue());
    }
    Tensor[] outputs = compute(liveHandle(), names, tensors, fedTo, lastOutputs);
    for (int i = 0; i < outputs.length; ++i) {
      if (outputs[i] != null) outputs[i] = outputs[i].copied(homes[i]);
    }
    return byName(outputs);
  }

  /**
   * Keeps a state or a cache within the session, where it is never copied. From now on runs do not return that
   * output, and take their predecessor's as that input, unless they are given one, as the first must be.
   */
  public synchronized void feedBack(String output, String input) {
    liveHandle();
    fedTo[positionOf(output)] = terminated(input);
    lastOutputs[0] = 0;
  }

  /** From any thread: the run in progress, if any, soon throws. A later run is not affected. */
  public void cancel() {
    synchronized (closing) {
      if (handle != 0) stop(handle);
    }
  }

  /** Waits for a run on another thread. Closing again does nothing. */
  @Override
  public synchronized void close() {
    synchronized (closing) {
      release(handle);
      handle = 0;
    }
  }

  private long liveHandle() {
    if (handle == 0) throw new IllegalStateException("the session is closed");
    return handle;
  }

  private int positionOf(String output) {
    for (int position = 0; position < declaredOutputs.length; ++position) {
      if (declaredOutputs[position].name.equals(output)) return position;
    }
    throw new IllegalArgumentException("the model has no output " + output);
  }

  // An asset's stream knows its whole length.
  private static ByteBuffer read(AssetManager assets, String name) throws IOException {
    try (InputStream stream = assets.open(name)) {
      ByteBuffer bytes = ByteBuffer.allocateDirect(stream.available());
      ReadableByteChannel channel = Channels.newChannel(stream);
      while (bytes.hasRemaining()) {
        if (channel.read(bytes) < 0) throw new IOException(name + " ends early");
      }
      bytes.flip();
      return bytes;
    }
  }

  private static byte[] terminated(String name) {
    if (name.indexOf(0) >= 0) throw new IllegalArgumentException("a name has a NUL in it");
    return name.concat("\0").getBytes(StandardCharsets.UTF_8);
  }

  private static Map<String, Tensor> byName(Tensor[] tensors) {
    Map<String, Tensor> map = new LinkedHashMap<>();
    for (Tensor tensor : tensors) {
      if (tensor != null) map.put(tensor.name, tensor);
    }
    return map;
  }

  private static native void initialize(Class<Tensor> tensor);

  private static native long openFile(byte[] path, int threads);

  private static native long openMemory(ByteBuffer model, int threads);

  private static native Tensor[] declared(long handle, boolean outputs);

  private static native Tensor[] compute(long handle, byte[][] names, Tensor[] inputs, byte[][] fedTo,
                                         long[] lastOutputs);

  private static native void stop(long handle);

  private static native void release(long handle);
}
