package android.content.res;

import java.io.Closeable;
import java.io.FileDescriptor;
import java.io.IOException;

/** What we call of Android's class, so that the server needs no SDK. It is in no bundle's classes. */
public class AssetFileDescriptor implements Closeable {
  public native FileDescriptor getFileDescriptor();

  public native long getStartOffset();

  public native long getLength();

  @Override
  public native void close() throws IOException;
}
