import java.util.stream.IntStream;

/** A compiled loop, garbage, threads, and the faults that the JVM turns into exceptions. */
public class HotLoop {
  static native int plantedBugs();

  static long mix(int[] values, int rounds) {
    long hash = 0;
    for (int i = 0; i < rounds; i++) hash = hash * 31 + values[i % values.length];
    return hash;
  }

  static int depth(int n) {
    return depth(n + 1) + 1;
  }

  public static void main(String[] arguments) throws InterruptedException {
    int[] values = IntStream.range(0, 1000).toArray();
    long[] sums = new long[2];
    Thread other = new Thread(() -> {
      for (int i = 0; i < 200_000; i++) sums[1] += Integer.toString(i).repeat(8).hashCode();
    });
    other.start();
    for (int i = 0; i < 2000; i++) sums[0] += mix(values, 10_000 + i);
    other.join();
    System.gc();
    System.out.println(sums[0] + " " + sums[1]);
    try {
      mix(null, 1);
    } catch (NullPointerException expected) {
      System.out.println("null");
    }
    try {
      depth(0);
    } catch (StackOverflowError expected) {
      System.out.println("overflow");
    }
    System.load(arguments[0]);
    System.out.println(plantedBugs());
  }
}
