import java.io.File;
import java.util.Map;
import org.eclipse.jetty.ee10.webapp.WebAppContext;
import org.eclipse.jetty.server.Server;

class JettyProbe {
    public static void main(String[] classes) throws Exception {
        Server server = new Server();
        WebAppContext context = new WebAppContext(new File("shop.war").getAbsolutePath(), "/");
        context.setTempDirectory(new File(".jetty").getAbsoluteFile());
        context.setThrowUnavailableOnStartupException(true);
        server.setHandler(context);
        server.start();
        Report.print(Map.of("webapp", context.getClassLoader()), classes);
    }
}
