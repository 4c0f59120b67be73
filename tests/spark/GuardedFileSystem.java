import java.io.IOException;
import java.net.URI;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.*;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.security.AccessControlException;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.util.Progressable;

/**
 * The local disk as guarded://host/, with the habits of real connectors: it is in none of Spark's jars, it needs a key
 * and the driver's delegation token, only alice may write, and a listing's times differ from a single file's.
 */
public class GuardedFileSystem extends RawLocalFileSystem {
    private static final Text SERVICE = new Text("guarded");

    @Override
    public void initialize(URI uri, Configuration configuration) throws IOException {
        super.initialize(uri, configuration);
        if (System.getProperty("sun.java.command").contains("SparkSubmit")) {
            UserGroupInformation.getCurrentUser().addToken(SERVICE, new Token<>(new byte[1], new byte[1], SERVICE, SERVICE));
        }
    }

    @Override
    public URI getUri() {
        return URI.create("guarded://host/");
    }

    @Override
    public String getScheme() {
        return "guarded";
    }

    @Override
    public FSDataOutputStream create(Path path, boolean overwrite, int buffer, short copies, long block, Progressable progress)
            throws IOException {
        UserGroupInformation user = UserGroupInformation.getCurrentUser();
        boolean hasToken = user.getCredentials().getToken(SERVICE) != null;
        if (!user.getShortUserName().equals("alice") || !hasToken || getConf().get("fs.guarded.secret.key") == null) {
            throw new AccessControlException("Permission denied: user=" + user.getShortUserName() + ", token=" + hasToken);
        }
        return super.create(path, overwrite, buffer, copies, block, progress);
    }

    @Override
    public void setPermission(Path path, FsPermission permission) {}

    @Override
    public FileStatus getFileStatus(Path path) throws IOException {
        return withMilliseconds(super.getFileStatus(path), 0);
    }

    @Override
    public FileStatus[] listStatus(Path path) throws IOException {
        FileStatus[] children = super.listStatus(path);
        for (int index = 0; index < children.length; index++) {
            children[index] = withMilliseconds(children[index], 123);
        }
        return children;
    }

    private FileStatus withMilliseconds(FileStatus status, long milliseconds) {
        long modified = status.getModificationTime() / 1000 * 1000 + milliseconds;
        return new FileStatus(status.getLen(), status.isDirectory(), 1, 1 << 20, modified, status.getPath());
    }
}
