package documents;

import java.io.InputStream;
import org.apache.tika.Tika;

public class Documents {
    private static final Tika TIKA = new Tika();

    public static String text(InputStream document) throws Exception {
        return TIKA.parseToString(document);
    }
}
