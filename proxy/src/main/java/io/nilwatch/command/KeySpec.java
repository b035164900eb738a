package io.nilwatch.command;

/** One rule for finding a command's keys among its arguments. The name is argument 0. */
sealed interface KeySpec {
  /** Whether these keys may be changed. */
  boolean written();

  /** Whether {@link #locate} needs this argument, going by those before it. */
  boolean needs(int index, Request request);

  /** Marks the keys of a complete request. */
  void locate(Request request);

  /**
   * Keys at fixed positions.
   *
   * @param last counted from the end when negative
   */
  record Range(int first, int last, int step, boolean written) implements KeySpec {
    @Override
    public boolean needs(int index, Request request) {
      return index >= first && index <= last(request) && (step == 1 || (index - first) % step == 0);
    }

    @Override
    public void locate(Request request) {
      request.markKeys(first, last(request), step, written);
    }

    int last(Request request) {
      return last < 0 ? request.argumentCount() + last : last;
    }
  }

  /** As many keys as an earlier argument says. */
  record Counted(int countAt, int first, int step, boolean written) implements KeySpec {
    @Override
    public boolean needs(int index, Request request) {
      return index == countAt || (index >= first && index <= last(request));
    }

    @Override
    public void locate(Request request) {
      request.markKeys(first, last(request), step, written);
    }

    private int last(Request request) {
      long count = Math.min(request.number(countAt), request.argumentCount());
      return (int) Math.min(first + (count - 1) * step, request.argumentCount() - 1);
    }
  }

  /**
   * Keys that follow a keyword.
   *
   * @param share 0 for a single key; n for the first nth of the remaining arguments
   */
  record AfterKeyword(String keyword, int searchFrom, int share, boolean written)
      implements KeySpec {
    @Override
    public boolean needs(int index, Request request) {
      return index >= searchFrom;
    }

    @Override
    public void locate(Request request) {
      int first = request.find(keyword, searchFrom) + 1;
      if (first > 0) {
        int count = share == 0 ? 1 : (request.argumentCount() - first) / share;
        request.markKeys(first, first + count - 1, 1, written);
      }
    }
  }

  /** The options of {@code SORT}, for which the server's own table says only "unknown". */
  record SortOptions(boolean written) implements KeySpec {
    @Override
    public boolean needs(int index, Request request) {
      return index >= 2;
    }

    @Override
    public void locate(Request request) {
      if (request.find("BY", 2) >= 0 || request.find("GET", 2) >= 0 || !request.isWholeFrom(2)) {
        request.markEveryKey();
      } else if (written) {
        new AfterKeyword("STORE", 2, 0, true).locate(request);
      }
    }
  }
}
