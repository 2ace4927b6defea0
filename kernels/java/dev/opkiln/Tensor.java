package dev.opkiln;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;

/** A model's input or output: numbers, strings, or other values. Only the bytes of its buffer can change. */
public final class Tensor {
  /** The common element types. Any other number of ONNX's TensorProto.DataType will do too. */
  public static final int FLOAT = 1, UINT8 = 2, INT8 = 3, INT16 = 5, INT32 = 6, INT64 = 7, STRING = 8, BOOL = 9,
                          FLOAT16 = 10, DOUBLE = 11;
  /** The types of values that hold others. A map holds its keys and its values, as two tensors. */
  public static final int SEQUENCE = 256, MAP = 257, OPTIONAL = 258;

  private static final int MAX_DEPTH = 8;

  final String name;
  private final int type;
  private final long[] dims;
  // A direct ByteBuffer, a byte[][] or a Tensor[], by the type. Null in a declaration.
  private final Object content;

  private Tensor(String name, int type, long[] dims, Object content) {
    this.name = name;
    this.type = type;
    this.dims = dims;
    this.content = content;
  }

  /**
   * Row-major elements in the remaining bytes of a direct buffer, which each run reads anew. The buffer's order
   * must be ByteOrder.nativeOrder(), unless the elements are bytes.
   */
  public static Tensor of(int type, ByteBuffer data, long... dims) {
    require(type > 0 && type < SEQUENCE && type != STRING, "a buffer cannot hold this type");
    require(data.order() == ByteOrder.nativeOrder() || type == UINT8 || type == INT8 || type == BOOL,
            "the buffer's order must be ByteOrder.nativeOrder()");
    return new Tensor(null, type, dims.clone(), remainder(data));
  }

  /** A copy of the elements. */
  public static Tensor of(float[] elements, long... dims) {
    ByteBuffer data = allocate(4L * elements.length);
    data.asFloatBuffer().put(elements);
    return of(FLOAT, data, dims);
  }

  /** A copy of the elements. */
  public static Tensor of(long[] elements, long... dims) {
    ByteBuffer data = allocate(8L * elements.length);
    data.asLongBuffer().put(elements);
    return of(INT64, data, dims);
  }

  /** A copy of the elements. */
  public static Tensor of(String[] elements, long... dims) {
    byte[][] texts = new byte[elements.length][];
    for (int i = 0; i < texts.length; ++i) texts[i] = elements[i].getBytes(StandardCharsets.UTF_8);
    return new Tensor(null, STRING, dims.clone(), texts);
  }

  /** A SEQUENCE, MAP or OPTIONAL. */
  public static Tensor holding(int type, Tensor... items) {
    require(type >= SEQUENCE && type <= OPTIONAL, "this type holds no values");
    Tensor[] held = items.clone();
    for (Tensor item : held) require(withData(item).depth() < MAX_DEPTH, "values are nested too deeply");
    return new Tensor(null, type, new long[] {held.length}, held);
  }

  public int type() {
    return type;
  }

  /** Null in a declaration that leaves the rank open. */
  public long[] dims() {
    return dims == null ? null : dims.clone();
  }

  /** A view of the elements, in the native order. */
  public ByteBuffer data() {
    return contentAs(ByteBuffer.class, true).duplicate().order(ByteOrder.nativeOrder());
  }

  /** A copy of the elements of a FLOAT tensor. */
  public float[] floats() {
    float[] elements = new float[contentAs(ByteBuffer.class, type == FLOAT).capacity() / 4];
    data().asFloatBuffer().get(elements);
    return elements;
  }

  /** A copy of the elements of a STRING tensor. */
  public String[] strings() {
    byte[][] texts = contentAs(byte[][].class, true);
    String[] elements = new String[texts.length];
    for (int i = 0; i < texts.length; ++i) elements[i] = new String(texts[i], StandardCharsets.UTF_8);
    return elements;
  }

  /** What a SEQUENCE, MAP or OPTIONAL holds. */
  public Tensor[] items() {
    return contentAs(Tensor[].class, true).clone();
  }

  static ByteBuffer remainder(ByteBuffer buffer) {
    require(buffer.isDirect(), "the buffer must be direct");
    return buffer.slice();
  }

  static Tensor withData(Tensor tensor) {
    require(tensor.content != null, "a declaration has no data");
    return tensor;
  }

  // A buffer is the library's own, and lasts only until its next call.
  static Tensor fromLibrary(byte[] name, int type, long[] dims, Object content) {
    return new Tensor(new String(name, StandardCharsets.UTF_8), type, dims, content);
  }

  // What fromLibrary gave, in Java's memory: in `home`, if that is not null and has room.
  Tensor copied(ByteBuffer home) {
    if (content instanceof Tensor[]) {
      Tensor[] items = (Tensor[]) content;
      for (int i = 0; i < items.length; ++i) items[i] = items[i].copied(null);
    }
    if (!(content instanceof ByteBuffer)) return this;
    ByteBuffer borrowed = (ByteBuffer) content;
    ByteBuffer own = home != null && home.capacity() >= borrowed.capacity() ? home : allocate(borrowed.capacity());
    own.put(borrowed).flip();
    return new Tensor(name, type, dims, own.slice());
  }

  private int depth() {
    int deepest = 0;
    if (content instanceof Tensor[]) {
      for (Tensor item : (Tensor[]) content) deepest = Math.max(deepest, item.depth());
    }
    return deepest + 1;
  }

  private <T> T contentAs(Class<T> kind, boolean typeFits) {
    if (typeFits && kind.isInstance(content)) return kind.cast(content);
    throw new IllegalStateException(content == null ? "a declaration has no data" : "the type is " + type);
  }

  private static ByteBuffer allocate(long bytes) {
    require(bytes <= Integer.MAX_VALUE, "a tensor has at most 2 GiB");
    return ByteBuffer.allocateDirect((int) bytes).order(ByteOrder.nativeOrder());
  }

  private static void require(boolean holds, String complaint) {
    if (!holds) throw new IllegalArgumentException(complaint);
  }
}
