// SPDX-License-Identifier: GPL-2.0
import java.io.File;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

// Idle until the file "convoy" appears, and then in one until "starve" does.
public class Service {
    static final Object index = new Object();
    static final ExecutorService pool = Executors.newFixedThreadPool(2);
    static volatile boolean busy = true;

    interface Step { void run() throws Exception; }

    static void compact() throws Exception {
        synchronized (index) { Thread.sleep(100); }
        Thread.sleep(2);
    }

    static void lookUp() throws Exception {
        synchronized (index) { index.hashCode(); }
        Thread.sleep(1);
    }

    static int awaitSubtask() throws Exception {
        Thread.sleep(300);
        return pool.submit(() -> 1).get();
    }

    static void repeat(String name, Step step) {
        new Thread(() -> { try { while (busy) step.run(); } catch (Exception e) { } }, name).start();
    }

    static void await(String name) throws Exception {
        new File("before-" + name).createNewFile();
        while (!new File(name).exists())
            Thread.sleep(500);
    }

    public static void main(String[] args) throws Exception {
        pool.submit(() -> 1).get();
        await("convoy");
        repeat("compactor", Service::compact);
        for (int i = 0; i < 4; i++)
            repeat("worker", Service::lookUp);
        await("starve");
        busy = false;
        for (int i = 0; i < 2; i++)
            pool.submit(Service::awaitSubtask);
        Thread.sleep(2000);
        await("end");
    }
}
