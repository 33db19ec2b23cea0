import java.io.File;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;

/** Prints the jar from which an unpacked application gets each class. */
class TomcatFolderProbe {
    public static void main(String[] classes) throws Exception {
        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir(".tomcat");
        tomcat.setAddDefaultWebXmlToWebapp(false);
        Context context = tomcat.addWebapp("", new File("shop").getAbsolutePath());
        tomcat.start();
        for (String name : classes) {
            Class<?> loaded = context.getLoader().getClassLoader().loadClass(name);
            String jar = loaded.getProtectionDomain().getCodeSource().getLocation().getPath();
            System.out.println("from " + new File(jar).getName());
        }
        System.out.flush();
        Runtime.getRuntime().halt(0);
    }
}
