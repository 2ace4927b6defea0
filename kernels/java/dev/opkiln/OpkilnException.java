package dev.opkiln;

import java.nio.charset.StandardCharsets;

/** The library refused a model or a run, and says why. A session stays usable. */
public final class OpkilnException extends RuntimeException {
  private static final long serialVersionUID = 1;

  OpkilnException(byte[] message) {
    super(new String(message, StandardCharsets.UTF_8));
  }
}
