import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Posts a file to a URL with the client's defaults: with its length, then in chunks. */
public class Post {
    public static void main(String[] arguments) throws Exception {
        var client = HttpClient.newHttpClient();
        var body = BodyPublishers.ofByteArray(Files.readAllBytes(Path.of(arguments[1])));
        for (var publisher : List.of(body, BodyPublishers.fromPublisher(body))) {
            var request = HttpRequest.newBuilder(URI.create(arguments[0])).POST(publisher).build();
            System.out.println(client.send(request, BodyHandlers.ofString()).body());
        }
    }
}
