package clinit.prove;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The workspace as it would be after a build, made of links, for a program that reads its own output folder. */
final class Overlay implements AutoCloseable {
    final Path folder;

    Overlay(Plan plan) throws IOException {
        folder = Files.createTempDirectory(plan.file.getParent(), "workspace");
        try (Stream<Path> entries = Files.list(Path.of("").toAbsolutePath())) {
            for (Path entry : entries.collect(Collectors.toList())) {
                Files.createSymbolicLink(folder.resolve(entry.getFileName()), entry);
            }
            for (Path output : missingOutputs(plan)) {
                Files.createDirectories(folder.resolve(output).getParent());
                Files.createSymbolicLink(folder.resolve(output), plan.paths("built").get(0));
            }
        } catch (IOException cannotLink) {
            close();
            throw cannotLink;
        }
    }

    /** Those that can be added without writing to a folder of the real workspace. */
    static List<Path> missingOutputs(Plan plan) {
        List<Path> outputs = plan.paths("output");
        outputs.removeIf(output -> plan.list("built").isEmpty() || Files.exists(output.getName(0)));
        return outputs;
    }

    /** The walk does not follow links. */
    @Override
    public void close() throws IOException {
        try (Stream<Path> paths = Files.walk(folder)) {
            for (Path path : paths.sorted(Comparator.reverseOrder()).collect(Collectors.toList())) {
                Files.delete(path);
            }
        }
    }
}
