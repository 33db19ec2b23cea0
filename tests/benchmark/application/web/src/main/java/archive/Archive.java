package archive;

import com.fasterxml.jackson.databind.ObjectMapper;
import documents.Documents;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.hibernate.SessionFactory;
import org.hibernate.cfg.Configuration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.web.client.RestTemplate;

@SpringBootApplication
public class Archive {
    private static final Logger LOG = LoggerFactory.getLogger(Archive.class);
    private static final ObjectMapper JSON = new ObjectMapper();

    @Entity(name = "Note")
    public static class Note {
        @Id public String text;
    }

    public static void main(String[] args) throws Exception {
        SpringApplication.run(Archive.class, args).close();
        Note note = new Note();
        note.text = Documents.text(FileSystem.get(new org.apache.hadoop.conf.Configuration()).open(new Path(args[0])));
        try (SessionFactory factory = new Configuration().addAnnotatedClass(Note.class).buildSessionFactory()) {
            factory.inTransaction(session -> session.persist(note));
        }
        LOG.info("{} with {} converters", JSON.writeValueAsString(note), new RestTemplate().getMessageConverters().size());
    }
}
