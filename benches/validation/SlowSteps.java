import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassHierarchyResolver;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.CodeTransform;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.IntBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.security.ProtectionDomain;
import java.util.List;
import java.util.Map;

/**
 * A Java agent that has a node sleep before each costly step. Its argument is a file of four
 * big-endian integers: the milliseconds to add to computing, writing, applying, and the end of the
 * node's start. A negative one holds the node there. The file is mapped into memory, so the recorder
 * can change them at any time and reading them costs nothing.
 */
public final class SlowSteps implements ClassFileTransformer {
    private record Step(int slot, List<String> methods) {}

    private static final Step COMPUTE = new Step(0, List.of("execute"));
    private static final Map<String, Step> STEPS = Map.of(
        "org/opensearch/cluster/coordination/JoinTaskExecutor", COMPUTE,
        "org/opensearch/cluster/coordination/NodeRemovalClusterStateTaskExecutor", COMPUTE,
        "org/opensearch/gateway/GatewayMetaState$LucenePersistedState",
        new Step(1, List.of("setCurrentTerm", "setLastAcceptedState")),
        "org/opensearch/cluster/service/ClusterApplierService",
        new Step(2, List.of("applyChanges")),
        "org/opensearch/transport/TransportService",
        new Step(3, List.of("acceptIncomingRequests")));

    private static IntBuffer delays;

    public static void premain(String file, Instrumentation jvm) throws Exception {
        try (var channel = FileChannel.open(Path.of(file))) {
            delays = channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size()).asIntBuffer();
        }
        jvm.addTransformer(new SlowSteps());
    }

    public static void pause(int slot) throws InterruptedException {
        while (delays.get(slot) < 0) {
            Thread.sleep(1);
        }
        if (delays.get(slot) > 0) {
            Thread.sleep(delays.get(slot));
        }
    }

    @Override
    public byte[] transform(
            ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
        Step step = name == null ? null : STEPS.get(name);
        if (step == null) {
            return null;
        }
        var types = ClassHierarchyResolver.ofResourceParsing(loader);
        var editor = ClassFile.of(ClassFile.ClassHierarchyResolverOption.of(types));
        var edit = ClassTransform.transformingMethodBodies(
            method -> step.methods().contains(method.methodName().stringValue()),
            new PauseFirst(step.slot()));
        return editor.transformClass(editor.parse(bytes), edit);
    }

    private record PauseFirst(int slot) implements CodeTransform {
        @Override
        public void atStart(CodeBuilder code) {
            code.bipush(slot);
            code.invokestatic(ClassDesc.of("SlowSteps"), "pause", MethodTypeDesc.ofDescriptor("(I)V"));
        }

        @Override
        public void accept(CodeBuilder code, CodeElement original) {
            code.with(original);
        }
    }
}
