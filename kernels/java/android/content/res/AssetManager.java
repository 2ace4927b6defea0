package android.content.res;

import java.io.IOException;
import java.io.InputStream;

/** What we call of Android's class, so that the server needs no SDK. It is in no bundle's classes. */
public final class AssetManager {
  public native AssetFileDescriptor openFd(String name) throws IOException;

  public native InputStream open(String name) throws IOException;
}
