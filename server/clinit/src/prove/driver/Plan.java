package clinit.prove;

import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;

/** What to start and what to watch for: a properties file, in which a list is {@code key.0}, {@code key.1}... */
final class Plan {
    private static final String IN_KIT = "kit:";

    final Path file;
    private final Properties values = new Properties();

    Plan(String file) throws IOException {
        this.file = Path.of(file).toAbsolutePath();
        try (Reader reader = Files.newBufferedReader(this.file)) {
            values.load(reader);
        }
    }

    /** Null if the key is absent. */
    String get(String key) {
        return values.getProperty(key);
    }

    List<String> list(String key) {
        List<String> items = new ArrayList<>();
        for (String item; (item = get(key + "." + items.size())) != null; ) {
            items.add(item);
        }
        return items;
    }

    /** A path is relative to the workspace, which is the current folder, or after "kit:" to the plan's folder. */
    List<Path> paths(String key) {
        List<Path> paths = new ArrayList<>();
        for (String path : list(key)) {
            paths.add(path.startsWith(IN_KIT) ? file.resolveSibling(path.substring(IN_KIT.length())) : Path.of(path));
        }
        return paths;
    }
}
