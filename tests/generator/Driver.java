import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;

/**
 * Runs the main classes that follow the first argument and prints a line. Then writes the statics of the classes
 * named on standard input to the file that the first argument names, one on each line: class, field, kind, value.
 */
public class Driver {
    public static void main(String[] args) throws Exception {
        for (int i = 1; i < args.length; i++) {
            Class.forName(args[i]).getMethod("main", String[].class).invoke(null, (Object) new String[0]);
        }
        System.out.println("done");
        BufferedReader names = new BufferedReader(new InputStreamReader(System.in));
        try (PrintWriter out = new PrintWriter(args[0], "UTF-8")) {
            for (String name; (name = names.readLine()) != null; ) {
                try {
                    dump(Class.forName(name), out);
                } catch (NoClassDefFoundError erroneous) {
                    // Nothing can read the statics of a class whose initializer failed.
                }
            }
        }
    }

    private static void dump(Class<?> type, PrintWriter out) throws IllegalAccessException {
        for (Field field : type.getDeclaredFields()) {
            if (!Modifier.isStatic(field.getModifiers()) || field.isSynthetic()) continue;
            field.setAccessible(true);
            Object value = field.get(null);
            String start = type.getName() + " " + field.getName() + " ";
            if (value == null) {
                out.println(start + "null -");
            } else if (field.getType() == String.class) {
                out.print(start + "String ");
                value.toString().chars().forEach(unit -> out.print(unit + ","));
                out.println();
            } else if (field.getType().isPrimitive()) {
                out.println(start + field.getType() + " " + (value instanceof Character unit ? (Object) (int) unit : value));
            }
        }
    }
}
