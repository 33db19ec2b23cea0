import java.io.File;
import java.util.Map;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;

class TomcatProbe {
    public static void main(String[] classes) throws Exception {
        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir(".tomcat");
        tomcat.setAddDefaultWebXmlToWebapp(false);
        tomcat.getHost().getAppBaseFile().mkdirs();
        Context context = tomcat.addWebapp("", new File("shop.war").getAbsolutePath());
        tomcat.start();
        Report.print(Map.of("webapp", context.getLoader().getClassLoader()), classes);
    }
}
