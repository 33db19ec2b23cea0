package archive;

import java.io.InputStream;
import org.apache.tika.metadata.Metadata;
import org.apache.tika.parser.ParseContext;
import org.apache.tika.parser.iwork.IWorkPackageParser;
import org.apache.tika.sax.BodyContentHandler;

public class Attachments {
    public static String text(InputStream pages) throws Exception {
        BodyContentHandler text = new BodyContentHandler();
        new IWorkPackageParser().parse(pages, text, new Metadata(), new ParseContext());
        return text.toString();
    }
}
