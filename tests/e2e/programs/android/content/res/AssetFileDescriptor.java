package android.content.res;

import java.io.Closeable;
import java.io.File;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.IOException;

/** An asset that is a whole file. */
public class AssetFileDescriptor implements Closeable {
  private final FileInputStream stream;
  private final long length;

  AssetFileDescriptor(File file) throws IOException {
    stream = new FileInputStream(file);
    length = file.length();
  }

  public FileDescriptor getFileDescriptor() {
    try {
      return stream.getFD();
    } catch (IOException error) {
      throw new IllegalStateException(error);
    }
  }

  public long getStartOffset() {
    return 0;
  }

  public long getLength() {
    return length;
  }

  @Override
  public void close() throws IOException {
    stream.close();
  }
}
